package endpoint

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"
)

// HTTP is an address at which Surmise listens for posts, or to which it posts results.
var HTTP = declare(Connector{
	Name:    "HTTP",
	Roles:   AsStream | AsOutput,
	Reads:   []Format{JSON, CSV},
	Writes:  []Format{JSON, EPCIS},
	schemes: []scheme{{"http", "8080", false}, {"https", "8080", true}},
	options: slices.Concat(accountOptions(AsOutput), certificateOptions(AsStream|AsOutput), []option{
		{"token", AsStream | AsOutput, Text, nil},
		{"timeout", AsOutput, Duration, atLeast(100 * time.Millisecond)},
	}),
	origin:   []Part{FromPath, FromArrival},
	verbatim: AsOutput,
	check:    checkHTTP,
	doubt:    doubtHTTP,
	clash:    ClashOfPorts,
})

// ErrNoToken refuses a stream that anyone on the network could post to.
var ErrNoToken = errors.New(`it can be reached from other machines, so it needs a token: add with (token: "${TOKEN}")`)

func checkHTTP(a *Address) error {
	if a.Role == AsOutput {
		return checkWebhook(a)
	}
	if a.Secure && (a.Setting("cert_file") == "" || a.Setting("key_file") == "") {
		return errors.New("this is where Surmise listens for posts, so it needs cert_file and key_file")
	}
	return nil
}

func checkWebhook(a *Address) error {
	parsed, err := url.Parse(a.Expanded)
	switch {
	case err != nil:
		return ErrNotURL
	case parsed.Hostname() == "":
		return fmt.Errorf("write it as %s://HOST/PATH", a.Scheme)
	case strings.ContainsFunc(a.Setting("token"), unicode.IsControl):
		return errors.New("the token has a line break or another control character")
	}
	return nil
}

// doubtHTTP can only doubt, since a name may turn out to mean loopback.
func doubtHTTP(a *Address) error {
	if a.Role == AsOutput || a.Setting("token") != "" {
		return nil
	}
	if host, _ := a.hostAndPort(); !net.ParseIP(host).IsLoopback() {
		return ErrNoToken
	}
	return nil
}

// SharePort reports whether two streams listen at one address. Port 0 is any free one.
func SharePort(a, b *Address) bool {
	hostA, portA := a.hostAndPort()
	hostB, portB := b.hostAndPort()
	return hostA == hostB && portA == portB && portA != "0"
}

// ClashOfPorts returns why two streams cannot share the port that they both name.
func ClashOfPorts(earlier, later *Address) error {
	if later.Role != AsStream || !SharePort(earlier, later) {
		return nil
	}
	switch {
	case strings.Trim(earlier.Path, "/") == strings.Trim(later.Path, "/"):
		return fmt.Errorf("%s and %s listen at the same port and path; give each a path of its own", earlier.Name, later.Name)
	case earlier.Secure != later.Secure || earlier.Setting("cert_file") != later.Setting("cert_file"):
		return fmt.Errorf("%s and %s share a port, so they need the same scheme and certificate", earlier.Name, later.Name)
	}
	return nil
}
