package endpoint

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// A Use is a location in one role, as the diagram or a flag wrote it.
type Use struct {
	// Name is that of the stream, the table, or the relation that is written.
	Name           string
	Role           Role
	Location, Base string
	Options        Options
	// Columns are those of the relation that is written.
	Columns tuple.Schema
	// Origin lists the parts of the origin that a source's columns come from.
	Origin []Part
}

// Use returns the source's use of its location.
func (s Source) Use() Use {
	use := Use{Name: s.Name, Role: AsStream, Location: s.Location, Base: s.Base, Options: s.Options}
	if s.Table {
		use.Role = AsTable
	}
	use.Origin = slices.DeleteFunc(Parts(), func(part Part) bool { return !s.Uses(part) })
	return use
}

// Use returns the use of the sink's location for a relation.
func (s Sink) Use(relation string, columns tuple.Schema) Use {
	location := cmp.Or(s.Location, Standard)
	return Use{Name: relation, Role: AsOutput, Location: location, Base: s.Base, Options: s.Options, Columns: columns}
}

// An Address is a use that has been understood. Its Options include those given
// as parameters of the URL, which is all that a command line has.
type Address struct {
	Use
	Connector *Connector
	// Expanded is the location with its variables filled in. It may hold a password,
	// and so may every field below.
	Expanded string
	Scheme   string
	Secure   bool
	// Hosts holds each host:port of a list with commas, and Path has no leading
	// slash. Both are empty if the connector takes its location as it is.
	Hosts []string
	Path  string
}

// Address fills in the use's variables and reads it, or says why it cannot work.
// The error repeats nothing that a variable held.
func (u Use) Address() (*Address, error) {
	expanded, err := Expand(u.Location)
	if err != nil {
		return nil, err
	}
	connector, _, err := find(Scheme(expanded), u.Role)
	if err != nil {
		return nil, err
	}
	u.Options = maps.Clone(u.Options)
	for name, value := range u.Options {
		// A file that stands in for a broker needs no password, and SQL has its own uses for $.
		if !connector.has(name, u.Role) || name == "query" {
			continue
		}
		value.Text, err = Expand(value.Text)
		if err != nil {
			return nil, fmt.Errorf("the option %s: %w", name, err)
		}
		u.Options[name] = value
	}
	return u.parse(expanded)
}

// Shown returns the location as it may be printed.
func (u Use) Shown() string { return Redact(u.Location) }

// Setting returns an option of kind Text, or "".
func (a *Address) Setting(name string) string { return a.Options.Text(name, "") }

// hostAndPort returns the first of the hosts, with loopback spelled in one way.
func (a *Address) hostAndPort() (host, port string) {
	host, port, _ = net.SplitHostPort(strings.ToLower(a.Hosts[0])) // we joined them
	if host == "localhost" {
		host = "127.0.0.1"
	}
	return host, port
}

func (u Use) parse(expanded string) (*Address, error) {
	connector, scheme, err := find(Scheme(expanded), u.Role)
	if err != nil {
		return nil, err
	}
	a := &Address{Use: u, Connector: connector, Expanded: expanded, Scheme: scheme.name, Secure: scheme.secure}
	a.Options = Options{}
	maps.Copy(a.Options, u.Options)
	if connector.verbatim&u.Role == 0 {
		if err := a.readURL(scheme.port); err != nil {
			return nil, err
		}
	}
	if err := a.checkCertificates(); err != nil {
		return nil, err
	}
	if connector.check != nil {
		err = connector.check(a)
	}
	return a, err
}

// ErrNotURL stands in for a parser's error, which could repeat a password.
var ErrNotURL = errors.New("it is not a URL; percent-encode any / ? or % in a password, or give it as the option password")

// readURL reads more than net/url does: a list of hosts, and MQTT's wildcard #.
func (a *Address) readURL(defaultPort string) error {
	_, rest, _ := strings.Cut(strings.ReplaceAll(a.Expanded, "#", "%23"), "://")
	pathStart := strings.IndexAny(rest+"/", "/?")
	hostsStart := strings.LastIndex(rest[:pathStart], "@") + 1
	parsed, err := url.Parse("x://" + rest[:hostsStart] + "x" + rest[pathStart:])
	if err != nil {
		return ErrNotURL
	}
	a.Path = strings.TrimPrefix(parsed.Path, "/")
	for host := range strings.SplitSeq(rest[hostsStart:pathStart], ",") {
		name, port, err := net.SplitHostPort(host)
		if err != nil {
			name = strings.Trim(host, "[]")
		}
		port = cmp.Or(port, defaultPort)
		_, err = strconv.ParseUint(port, 10, 16)
		if err != nil && strings.Contains(rest[pathStart:], "@") {
			return ErrNotURL // the "port" is the start of a password
		}
		if err != nil && strings.Trim(port, "0123456789") == "" {
			return errors.New("a port is at most 65535")
		}
		a.Hosts = append(a.Hosts, net.JoinHostPort(cmp.Or(name, "127.0.0.1"), port))
	}
	if parsed.User != nil {
		a.Options["username"] = Literal{Text: parsed.User.Username()}
	}
	if password, given := parsed.User.Password(); given {
		a.Options["password"] = Literal{Text: password}
	}
	return a.readParameters(parsed.Query())
}

func (a *Address) readParameters(parameters url.Values) error {
	for _, name := range slices.Sorted(maps.Keys(parameters)) {
		o, known := connectorOption(name)
		if !known || o.kind == Duration {
			return fmt.Errorf("the parameters of this URL can be %s", strings.Join(a.Connector.optionNames(a.Role), ", "))
		}
		value := Literal{Kind: o.kind, Text: parameters.Get(name)}
		var err error
		switch {
		case o.kind == Bool && value.Text != "true" && value.Text != "false":
			err = fmt.Errorf("must be %s", Bool)
		case o.kind == Bool:
			value.Bool = value.Text == "true"
		case o.check != nil:
			err = o.check(value)
		}
		if err != nil {
			return fmt.Errorf("%s %w", name, err)
		}
		a.Options[name] = value
	}
	return nil
}

func (a *Address) checkCertificates() error {
	if a.Secure || !a.Connector.has("cert_file", a.Role) {
		return nil
	}
	for _, o := range certificateOptions(a.Role) {
		if a.Setting(o.name) != "" {
			return fmt.Errorf("certificates need the scheme %ss", a.Scheme)
		}
	}
	return nil
}

func (c *Connector) optionNames(role Role) []string {
	var names []string
	for _, o := range c.options {
		if o.roles&role != 0 {
			names = append(names, o.name)
		}
	}
	slices.Sort(names)
	return names
}

// connectorOption finds an option among those of all connectors.
func connectorOption(name string) (option, bool) {
	for _, c := range declared {
		for _, o := range c.options {
			if o.name == name {
				return o, true
			}
		}
	}
	return option{}, false
}
