package endpoint

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/surmise-spe/surmise/internal/core/wording"
)

// A Doubt is something in a use that a run would refuse or ignore. It is no error,
// since the run may be given another location, or be a program that needs none.
type Doubt struct {
	// Use is an index among those reviewed.
	Use int
	// Option is the option at fault, or is empty if the location is.
	Option  string
	Message string
}

// Review judges all the uses of a diagram, inputs first. It reads no variable and
// no file, so it gives the same answer on every machine.
func Review(uses []Use) []Doubt {
	var r review
	for i, use := range uses {
		r.current = i
		r.add(use)
	}
	return r.doubts
}

type review struct {
	doubts  []Doubt
	current int
	earlier []*Address
}

func (r *review) doubt(option string, err error) {
	if err != nil {
		r.doubts = append(r.doubts, Doubt{Use: r.current, Option: option, Message: err.Error()})
	}
}

// variableAccount matches a URL up to the @ of a user or a password that is a variable.
var variableAccount = regexp.MustCompile(`^([^/]*://)[^/]*\$\{[^/]*@`)

func (r *review) add(use Use) {
	location := variableAccount.ReplaceAllString(use.Location, "$1")
	known, _, hasVariable := strings.Cut(location, "${")
	if known == "" || hasVariable && Scheme(known) == "" && !strings.Contains(known, "/") {
		return // it could be of any connector
	}
	connector, _, err := find(Scheme(known), use.Role)
	if err != nil {
		r.doubt("", err)
		return
	}
	if !hasVariable {
		if address := r.address(use, location); address != nil {
			use = address.Use
		}
	}
	r.options(use, connector)
	for _, part := range use.Origin {
		// A file stands in for any source: it has the other parts as columns.
		if connector != File && !slices.Contains(connector.origin, part) {
			r.doubt("", fmt.Errorf("%s has no %s", connector.describe(use.Role), part))
		}
	}
}

// address judges a location that is known in full, by itself and beside the others.
func (r *review) address(use Use, location string) *Address {
	address, err := use.parse(location)
	if err != nil {
		r.doubt("", err)
		return nil
	}
	connector := address.Connector
	if connector.doubt != nil {
		r.doubt("", connector.doubt(address))
	}
	for _, other := range r.earlier {
		if other.Connector != connector || connector.clash == nil {
			continue
		}
		if err := connector.clash(other, address); err != nil {
			r.doubt("", err)
			break
		}
	}
	r.doubt("format", r.sharesAsCSV(address))
	r.earlier = append(r.earlier, address)
	return address
}

// sharesAsCSV refuses what a live run cannot do: take turns on standard output in CSV.
func (r *review) sharesAsCSV(later *Address) error {
	isPrinted := func(a *Address) bool { return a.Role == AsOutput && a.Expanded == Standard }
	isLive := slices.ContainsFunc(r.earlier, func(a *Address) bool { return a.Role == AsStream && a.Connector != File })
	for _, earlier := range r.earlier {
		isCSV := strings.EqualFold(earlier.Setting("format"), "csv") || strings.EqualFold(later.Setting("format"), "csv")
		if isLive && isCSV && isPrinted(earlier) && isPrinted(later) {
			return errors.New("several outputs of a live run cannot share standard output as csv")
		}
	}
	return nil
}

func (r *review) options(use Use, connector *Connector) {
	format := r.format(use, connector)
	if format == EPCIS {
		r.doubt("format", CheckEPCIS(use.Columns))
	}
	for _, name := range slices.Sorted(maps.Keys(use.Options)) {
		if !connector.takes(name, use.Role) {
			r.doubt(name, fmt.Errorf("%s has no option %s", connector.describe(use.Role), name))
		} else if !format.takes(name) {
			r.doubt(name, fmt.Errorf("the format %s has no option %s", format, name))
		}
	}
}

// format returns a use's format, or "" if that is not known before the run.
func (r *review) format(use Use, connector *Connector) Format {
	formats := connector.formats(use.Role)
	stated := Format(strings.ToLower(use.Options.Text("format", "")))
	if stated == "json" {
		stated = JSON
	}
	switch {
	case len(formats) == 0:
		return ""
	case stated != "" && !slices.Contains(formats, stated):
		var names []string
		for _, format := range formats {
			names = append(names, string(format))
		}
		choices := wording.List(names, "or")
		r.doubt("format", fmt.Errorf("the format of %s is %s, not %s", connector.describe(use.Role), choices, stated))
		return ""
	case connector == File:
		return cmp.Or(stated, FormatOf(use.Location))
	case use.Role == AsOutput:
		return cmp.Or(stated, formats[0])
	}
	return stated
}

// takes reports whether an option of a source or a sink has any effect.
func (c *Connector) takes(name string, role Role) bool {
	for _, o := range runOptions() {
		if o.name == name {
			return o.roles&role != 0
		}
	}
	if c.has(name, role) {
		return true
	}
	return slices.ContainsFunc(fileRules(), func(r rule) bool {
		// Even a source with no format has values to convert.
		converts := role != AsOutput && r.scope&OnField != 0
		return r.name == name && (converts || len(c.formats(role)) > 0)
	})
}

// takes reports whether an option can bear on a format, which may not be known.
func (f Format) takes(name string) bool {
	formats, isParticular := map[string][]Format{
		"separator":   {CSV},
		"spreadsheet": {CSV},
		"ragged":      {CSV},
		"header":      {CSV, Workbook, Table},
		"skip":        {CSV, Workbook},
		"comment":     {CSV, Workbook},
		"rows":        {CSV, Workbook, JSON},
		"encoding":    {CSV, JSON},
		"records":     {JSON},
		"sheet":       {Workbook},
		"time_unit":   {Parquet},
	}[name]
	return f == "" || !isParticular || slices.Contains(formats, f)
}
