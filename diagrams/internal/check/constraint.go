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
	isNew := b.first(b.given, "constraint "+r.Name, written.Name.Span())
	clausesOK := r.clauses(written.Clauses)

	premise := &scope{rule: r}
	premiseOK := true
	if written.Premise != nil {
		r.ForAll, premise, premiseOK = r.query(written.Premise, premise)
	}
	if premise == nil {
		return
	}
	checkOK := r.check(written.Check, premise)
	if isNew && clausesOK && premiseOK && checkOK {
		b.constraints = append(b.constraints, r.Constraint)
		b.names = append(b.names, written.Name)
	}
}

// check compiles the COUNT or the SUM, and its bound.
func (r *rule) check(written *syntax.Check, premise *scope) bool {
	query, inner, ok := r.query(written.From, premise)
	r.Check = query
	if written.Amount != nil && inner != nil {
		r.Amount = r.expression(inner, written.Amount.Expr())
		ok = ok && r.Amount != nil
	}
	r.Op = binaryOp(syntax.Comparison(written.Comparison))
	r.K = r.expression(premise, written.Bound.Expr())
	return ok && r.K != nil
}

func (r *rule) clauses(clauses []*syntax.ConstraintClause) bool {
	ok := true
	given := once{}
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
	inner = &scope{outer: outer, rule: r}
	given := once{}
	for _, written := range from.Ranges {
		b, found := r.bind(written, given)
		if found {
			inner.bindings = append(inner.bindings, b)
			query.From = append(query.From, b.source)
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
		alias = written.Relation.Subject()
	}
	r.aliases++
	if r.aliases == maxAliases+1 {
		r.Errorf(alias.Span(), "a constraint may range over at most %d relations", maxAliases)
	}
	found := r.rangeOver(written.Relation)
	if found == nil || r.aliases > maxAliases || !r.first(given, "the alias "+alias.String(), alias.Span()) {
		return binding{}, false
	}
	return binding{found, alias.String(), r.Alias(alias.String(), found.ID)}, true
}

// rangeOver returns a table, a cleaned stream or Raw(stream), or nil.
func (r *rule) rangeOver(written *syntax.Reference) *relation {
	if written.Of == nil {
		d := r.lookUpInput(written.Name, "a constraint", "stream", "table")
		if d == nil {
			return nil
		}
		if d.raw == nil {
			r.tables[d.relation.ID] = d.relation.Relation
		}
		return d.relation
	}
	if !same(written.Name.String(), "Raw") {
		r.Errorf(written.Span(), "a constraint ranges over a table, a stream or Raw(stream)")
		return nil
	}
	d := r.lookUpInput(written.Of, "Raw", "stream")
	if d == nil {
		return nil
	}
	return d.raw
}

// exists compiles EXISTS (SELECT ...), whose condition sees the aliases around it.
func (r *rule) exists(from *syntax.From, outer *scope) *scalar.Expr {
	query, _, ok := r.query(from, outer)
	if !ok {
		return nil
	}
	return r.Exists(query)
}
