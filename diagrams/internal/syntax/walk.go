package syntax

import "reflect"

// collect returns every T in a statement, in the order of the grammar. Reflection
// spares each of the grammar's types a method that would only list its fields.
func collect[T Name | Range](s *Statement) []*T {
	var found []*T
	var visit func(reflect.Value)
	visit = func(v reflect.Value) {
		switch v.Kind() {
		case reflect.Pointer:
			if match, ok := reflect.TypeAssert[*T](v); ok && match != nil {
				found = append(found, match)
			} else if !v.IsNil() {
				visit(v.Elem())
			}
		case reflect.Slice:
			for i := range v.Len() {
				visit(v.Index(i))
			}
		case reflect.Struct:
			for i := range v.NumField() {
				field := v.Field(i)
				if field.Type() != reflect.TypeFor[Place]() {
					visit(field)
				}
			}
		default:
		}
	}
	visit(reflect.ValueOf(s))
	return found
}

// Cleans returns the names of the relations that a rule of the clean block works on.
func (s *Statement) Cleans() []*Name {
	switch {
	case s.Domain != nil:
		return []*Name{s.Domain.Stream}
	case s.Track != nil:
		names := []*Name{s.Track.Stream}
		for _, clause := range s.Track.Clauses {
			if clause.Keyword() == "known" {
				names = append(names, clause.Name)
			}
		}
		return names
	case s.Smooth != nil:
		return []*Name{s.Smooth.Stream}
	case s.Constraint == nil:
		return nil
	}
	var names []*Name
	for _, r := range collect[Range](s) {
		names = append(names, r.Relation.Subject())
	}
	return names
}
