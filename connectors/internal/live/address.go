package live

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/surmise-spe/surmise/internal/core/endpoint"
)

// An Address is a URL and the options that go with it. A text option may also be
// given as a parameter of the URL, which is all that a command line has.
type Address struct {
	// Shown is the location as it may be printed.
	Shown  string
	Scheme string
	// Hosts holds each host:port of a list with commas.
	Hosts []string
	// Path has no leading slash.
	Path     string
	base     string
	settings map[string]string
}

// ParseAddress reads a location. Its errors never repeat what was expanded.
func ParseAddress(location, base string, options endpoint.Options, port func(scheme string) string) (*Address, error) {
	a := &Address{Shown: endpoint.Redact(location), base: base, settings: map[string]string{}}
	expanded, err := endpoint.Expand(location)
	if err != nil {
		return nil, err
	}
	// A # is MQTT's wildcard, and a list of hosts is more than net/url reads.
	scheme, rest, _ := strings.Cut(strings.ReplaceAll(expanded, "#", "%23"), "://")
	end := strings.IndexAny(rest+"/", "/?")
	at := strings.LastIndex(rest[:end], "@") + 1
	parsed, err := url.Parse("x://" + rest[:at] + "x" + rest[end:])
	if err != nil || strings.Contains(parsed.Path, "@") && strings.Contains(rest[:end], ":") && at == 0 {
		return nil, fmt.Errorf("%s is not a URL; percent-encode any / ? or %% in a password, or give it as the option password", a.Shown)
	}
	a.Scheme, a.Path = strings.ToLower(scheme), strings.TrimPrefix(parsed.Path, "/")
	for host := range strings.SplitSeq(rest[at:end], ",") {
		name, number, err := net.SplitHostPort(host)
		if err != nil {
			name, number = strings.Trim(host, "[]"), port(a.Scheme)
		}
		a.Hosts = append(a.Hosts, net.JoinHostPort(cmp.Or(name, "127.0.0.1"), number))
	}
	return a, a.readSettings(parsed, options)
}

func (a *Address) readSettings(parsed *url.URL, options endpoint.Options) (err error) {
	for name, value := range options {
		if a.settings[name], err = endpoint.Expand(value.Text); err != nil {
			return fmt.Errorf("the option %s: %w", name, err)
		}
	}
	if parsed.User != nil {
		a.settings["username"] = parsed.User.Username()
		if password, ok := parsed.User.Password(); ok {
			a.settings["password"] = password
		}
	}
	known := []string{"username", "password", "ca_file", "cert_file", "key_file", "client_id", "sasl", "offset", "token"}
	for name, values := range parsed.Query() {
		if !slices.Contains(known, name) {
			return fmt.Errorf("%s: the parameters of a URL are %s", a.Shown, strings.Join(known, ", "))
		}
		if err := endpoint.OnSource.Check(name, endpoint.Literal{Text: values[0]}); err != nil {
			return fmt.Errorf("%s: %w", a.Shown, err)
		}
		a.settings[name] = values[0]
	}
	return nil
}

// Setting returns a text option or parameter, or "".
func (a *Address) Setting(name string) string { return a.settings[name] }

// TLS returns the configuration for a scheme that ends in "s", and otherwise nil.
func (a *Address) TLS() (*tls.Config, error) {
	ca, cert, key := a.file("ca_file"), a.file("cert_file"), a.file("key_file")
	if !strings.HasSuffix(a.Scheme, "s") {
		if ca+cert+key != "" {
			return nil, fmt.Errorf("%s: certificates need the scheme %ss", a.Shown, a.Scheme)
		}
		return nil, nil
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if ca != "" {
		pem, err := os.ReadFile(ca)
		if err != nil {
			return nil, fmt.Errorf("ca_file: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, errors.New("ca_file holds no PEM certificate")
		}
	}
	if cert != "" || key != "" {
		pair, err := tls.LoadX509KeyPair(cert, key)
		if err != nil {
			return nil, fmt.Errorf("cert_file and key_file: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

func (a *Address) file(setting string) string {
	path, _ := endpoint.Resolve(a.base, a.settings[setting]) // it is already expanded
	return path
}
