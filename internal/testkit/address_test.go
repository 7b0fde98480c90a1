package testkit

import (
	"net"
	"os"
	"os/exec"
	"sync"
	"testing"
)

// A process that is starting holds a copy of each of its parent's sockets, so a port that
// was tried by listening at it can stay taken for a moment.
func TestAFreeAddressCanBeUsedWhileProcessesStart(t *testing.T) {
	var starting sync.WaitGroup
	for range 4 {
		starting.Go(func() {
			for range 25 {
				if err := exec.Command(os.Args[0], "-test.list=^$").Run(); err != nil {
					t.Error(err)
				}
			}
		})
	}
	defer starting.Wait()
	for range 1000 {
		listener, err := net.Listen("tcp", FreeAddress(t))
		Must(t, err)
		Must(t, listener.Close())
	}
}

// Drawn freely from 22,000 ports, about 23 of these would come twice.
func TestNoAddressIsGivenTwice(t *testing.T) {
	given := map[string]bool{}
	for range 1000 {
		address := FreeAddress(t)
		if given[address] {
			t.Fatalf("%s was given twice", address)
		}
		given[address] = true
	}
}
