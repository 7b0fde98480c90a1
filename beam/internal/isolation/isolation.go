// Package isolation tells whether a server that listens on all interfaces could
// be reached from another machine.
package isolation

import (
	"fmt"
	"net"
)

// Check returns an error unless loopback is the only interface that is up.
func Check() error {
	interfaces, err := net.Interfaces()
	if err != nil {
		return fmt.Errorf("the network interfaces cannot be listed: %w", err)
	}
	for _, i := range interfaces {
		if i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 {
			return fmt.Errorf("the network interface %s is up", i.Name)
		}
	}
	return nil
}
