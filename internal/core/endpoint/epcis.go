package endpoint

import (
	"errors"
	"slices"
	"strings"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// EPCISField returns a column's name as it is compared with those of an event's
// fields: read_point and readPoint are both readpoint.
func EPCISField(column string) string { return strings.ToLower(strings.ReplaceAll(column, "_", "")) }

// CheckEPCIS returns why tuples with these columns cannot be written as EPCIS events.
func CheckEPCIS(schema tuple.Schema) error {
	if len(schema) == 0 || schema[0].Type != tuple.Timestamp {
		return errors.New("an EPCIS event needs a timestamp; give the period a unit, as in `period 5s`")
	}
	if !slices.ContainsFunc(schema[1:], func(c tuple.Column) bool { return EPCISField(c.Name) == "epc" }) {
		return errors.New("an EPCIS event needs a column named epc; name one with Map, as in Map(shipped, epc: tag)")
	}
	return nil
}
