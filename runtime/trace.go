package runtime

import "strconv"

// A Ref names one tuple. Steps are deterministic, so a replay gives every tuple
// the same Ref again. For a row of a table, Period is that of the lookup.
type Ref struct {
	Relation ID
	Period   int64
	Row      int32
}

// TupleID returns a tuple's _id.
func (g *Graph) TupleID(ref Ref) string {
	return g.Relations[ref.Relation].Name + ":" + strconv.FormatInt(ref.Period, 10) + ":" + strconv.Itoa(int(ref.Row))
}

// A Role says how some tuples bore on others.
type Role string

// The roles.
const (
	Input   Role = "input"   // the result was made from them
	Lookup  Role = "lookup"  // rows of a table that were looked up
	Absent  Role = "absent"  // the result holds only as far as they do not
	Rival   Role = "rival"   // they competed for a bound, or for being likeliest
	Premise Role = "premise" // they bound a constraint's FORALL
	Support Role = "support" // they counted towards a lower bound
	Earlier Role = "earlier" // tuples of earlier periods, carried over in state
)

// A Link says that each of its inputs bore on each of its outputs. One link for
// a whole group keeps a trace linear in the number of tuples.
type Link struct {
	Outputs, Inputs []Ref
	Role            Role
	// Rule names the constraint or tracker at work, if any.
	Rule string
	// Detail says what happened, for a person. A link may have no inputs and
	// carry only this.
	Detail string
}

// A Trace collects the links made during a replay. Nothing stores it.
type Trace struct {
	Links []Link
}

// Add records a link.
func (t *Trace) Add(link Link) { t.Links = append(t.Links, link) }

// Refs names rows of one period of a relation.
func Refs(relation ID, period int64, rows ...int32) []Ref {
	refs := make([]Ref, len(rows))
	for i, row := range rows {
		refs[i] = Ref{Relation: relation, Period: period, Row: row}
	}
	return refs
}
