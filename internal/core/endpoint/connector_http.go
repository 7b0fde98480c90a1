package endpoint

import (
	"errors"
	"net"
)

// HTTP is an address at which Surmise listens for posts.
var HTTP = declare(Connector{
	Name:    "HTTP",
	Roles:   AsStream,
	Reads:   []Format{JSON, CSV},
	schemes: []scheme{{"http", "8080", false}, {"https", "8080", true}},
	options: append(certificateOptions(AsStream), option{"token", AsStream, Text, nil}),
	origin:  []Part{FromPath, FromArrival},
	check:   checkHTTP,
	doubt:   doubtHTTP,
})

// ErrNoToken refuses a stream that anyone on the network could post to.
var ErrNoToken = errors.New(`it can be reached from other machines, so it needs a token: add with (token: "${TOKEN}")`)

func checkHTTP(a *Address) error {
	if a.Secure && (a.Setting("cert_file") == "" || a.Setting("key_file") == "") {
		return errors.New("this is where Surmise listens for posts, so it needs cert_file and key_file")
	}
	return nil
}

// doubtHTTP can only doubt, since a name may turn out to mean loopback.
func doubtHTTP(a *Address) error {
	host, _, _ := net.SplitHostPort(a.Hosts[0]) // it was joined by us
	if a.Setting("token") == "" && host != "localhost" && !net.ParseIP(host).IsLoopback() {
		return ErrNoToken
	}
	return nil
}
