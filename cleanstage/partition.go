package cleanstage

// A constraint stays inside a partition if equalities tie the partition column
// of every alias that has one to that of one alias of the premise. Each binding
// then lies in one partition, along with all that it counts or looks for.

import (
	"fmt"
	"slices"

	"github.com/surmise-spe/surmise/internal/core/partition"
	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// A proof shows that one constraint stays inside a partition.
type proof struct {
	*Config
	*Constraint
	anchor   partition.Term
	messages []string
}

// checkPartition returns the ways in which a constraint spans partitions.
func (config *Config) checkPartition(c *Constraint) []string {
	if config.Partition == "" {
		return nil
	}
	p := &proof{Config: config, Constraint: c}
	premise := p.terms(c.ForAll)
	counted := p.terms(c.Check)
	switch {
	case len(counted) == 0: // it counts no stream, which is a fault already
		return nil
	case len(premise) == 0:
		return []string{fmt.Sprintf("it counts across partitions, since its FORALL has nothing with a column %[1]s; "+
			"add such a table or stream X to FORALL, and %[2]s = X.%[1]s to the SELECT",
			config.Partition, p.name(counted[0]))}
	}
	p.anchor = premise[0]
	known := p.tie(c.ForAll, "its FORALL", nil)
	p.tie(c.Check, "its SELECT", known)
	return p.messages
}

// tie checks a query and those inside it. It takes the equalities that hold
// around the query, and returns those that hold within it.
func (p *proof) tie(query Select, what string, known partition.Equalities) partition.Equalities {
	known = slices.Concat(known, partition.EqualitiesOf(query.Where))
	for _, term := range p.terms(query) {
		if !known.Class(p.anchor)[term] {
			equality := p.name(term) + " = " + p.name(p.anchor)
			p.messages = append(p.messages, fmt.Sprintf("%s spans partitions; add %s to its WHERE, with AND", what, equality))
			known = append(known, [2]partition.Term{term, p.anchor}) // so that one mistake gives one message
		}
	}
	for _, inner := range p.Subselects(query.Where) {
		p.tie(inner, "an EXISTS", known)
	}
	return known
}

// terms returns the partition column of each of a query's aliases that has it.
func (p *proof) terms(query Select) (terms []partition.Term) {
	for _, alias := range query.From {
		col := p.schema(alias).Index(p.Partition)
		if col >= 0 {
			terms = append(terms, partition.Term{Source: alias, Col: col})
		}
	}
	return terms
}

func (p *proof) schema(alias int) tuple.Schema { return p.relation(p.Sources[alias].Relation).Schema }

func (p *proof) name(term partition.Term) string {
	return p.Sources[term.Source].Name + "." + p.schema(term.Source)[term.Col].Name
}
