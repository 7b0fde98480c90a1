package check

import (
	"github.com/surmise-spe/surmise/cleanstage"
	"github.com/surmise-spe/surmise/diagrams/internal/syntax"
	"github.com/surmise-spe/surmise/internal/core/scalar"
)

// maxAliases is the most relations that one constraint may range over. Planning
// a join takes time that grows faster than their number.
const maxAliases = 32

// A rule is a constraint that is being compiled.
type rule struct {
	*cleanBlock
	cleanstage.Constraint
	aliases int
}

func (b *cleanBlock) constraint(written *syntax.Constraint) {
	r := &rule{cleanBlock: b, Constraint: cleanstage.Constraint{Confidence: 1}}
	r.Name = written.Name.String()
	ok := b.first(b.given, "constraint "+written.Name.String(), written.Name.Span())
	ok = r.clauses(written.Clauses) && ok
	premise, premiseOK := &scope{rule: r}, true
	if written.Premise != nil {
		if r.ForAll, premise, premiseOK = r.query(written.Premise, premise); premise == nil {
			return
		}
	}
	var countOK bool
	r.Check, _, countOK = r.query(written.Check.Count, premise)
	r.Op, r.K = binaryOp(syntax.Comparison(written.Check.Comparison)), b.expression(premise, written.Check.Bound.Expr())
	if ok && premiseOK && countOK && r.K != nil {
		b.constraints, b.names = append(b.constraints, r.Constraint), append(b.names, written.Name)
	}
}

func (r *rule) clauses(clauses []*syntax.ConstraintClause) bool {
	ok, given := true, once{}
	for _, clause := range clauses {
		switch {
		case !r.first(given, clause.Keyword(), clause.Head()):
		case clause.Insert:
			r.ElseInsert = true
		default:
			r.Confidence = r.probability(clause.Confidence.Expr(), "CONFIDENCE")
			ok = 0 < r.Confidence && r.Confidence <= 1
		}
	}
	return ok
}

// query compiles a FORALL or a SELECT. The scope that it returns is nil if one
// of its relations is at fault.
func (r *rule) query(from *syntax.From, outer *scope) (query cleanstage.Select, inner *scope, ok bool) {
	inner, given := &scope{outer: outer, rule: r}, once{}
	for _, written := range from.Ranges {
		if b, found := r.bind(written, given); found {
			inner.bindings, query.From = append(inner.bindings, b), append(query.From, b.source)
		}
	}
	if len(query.From) < len(from.Ranges) {
		return query, nil, false
	}
	if from.Where != nil {
		query.Where = r.condition(inner, from.Where.Expr())
	}
	return query, inner, from.Where == nil || query.Where != nil
}

func (r *rule) bind(written *syntax.Range, given once) (binding, bool) {
	alias := written.Alias
	if alias == nil {
		alias = written.Relation
	}
	if r.aliases++; r.aliases == maxAliases+1 {
		r.Errorf(alias.Span(), "a constraint may range over at most %d relations", maxAliases)
	}
	d := r.lookUpInput(written.Relation, "a constraint", "stream", "table")
	if d == nil || r.aliases > maxAliases || !r.first(given, "the alias "+alias.String(), alias.Span()) {
		return binding{}, false
	}
	id := d.relation.ID
	if d.raw == nil {
		r.tables[id] = d.relation.Relation
	}
	return binding{d.relation, alias.String(), r.Alias(alias.String(), id)}, true
}

// exists compiles EXISTS (SELECT ...), whose condition sees the aliases around it.
func (r *rule) exists(from *syntax.From, outer *scope) *scalar.Expr {
	query, _, ok := r.query(from, outer)
	if !ok {
		return nil
	}
	return r.Exists(query)
}
