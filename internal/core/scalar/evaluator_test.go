package scalar

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/expr-lang/expr"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

var columnTypes = []tuple.Type{tuple.Bool, tuple.Int, tuple.Float, tuple.String}

// TestKernelsAgreeWithExpr lowers whole random trees to expr, spelling out
// SQL's rules for null, and compares the two at every position.
func TestKernelsAgreeWithExpr(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(1, 2)), ticks()}
	for range 600 {
		e := g.expr(pick(g, columnTypes...), 3)
		if g.err != nil {
			t.Fatal(g.err)
		}
		program, err := expr.Compile(lowered(e, new(int)), expr.Optimize(false))
		if err != nil {
			t.Fatalf("%s: %v", e, err)
		}
		ev := NewEvaluator(e)
		for range 3 { // each input has its own size and dictionary
			in := g.input()
			got, err := ev.Eval(in)
			if err != nil {
				t.Fatalf("%s: %v", e, err)
			}
			var holds []int32
			for i := range in.Len {
				env := environment(e, in, i)
				want, err := expr.Run(program, env)
				if err != nil || got[i] != fromExpr(want, in.Dict) {
					t.Fatalf("%s over %v: got %#x, want %v (%v)", e, env, got[i], want, err)
				}
				if want == true {
					holds = append(holds, int32(i))
				}
			}
			if rows, _ := ev.Select(nil, in); e.Type == tuple.Bool && !slices.Equal(rows, holds) {
				t.Fatalf("%s selects %v, want %v", e, rows, holds)
			}
		}
	}
}

// lowered returns e in expr's syntax. Leaves are read from a list, in the order
// in which [Expr.Nodes] meets them.
func lowered(e *Expr, count *int) string {
	id := *count
	*count++
	if len(e.Args) == 0 {
		return fmt.Sprintf("leaves[%d]", id)
	}
	var lets string
	var names, nulls []string
	for i, arg := range e.Args {
		name := fmt.Sprintf("v%d_%d", id, i)
		lets += fmt.Sprintf("let %s = %s; ", name, lowered(arg, count))
		names = append(names, name)
		nulls = append(nulls, name+" == nil")
	}
	x := names[0]
	y := names[len(names)-1]
	anyNull := strings.Join(nulls, " || ")
	strict := func(s string) string { return fmt.Sprintf("(%s ? nil : (%s))", anyNull, s) }
	infix := x + " " + e.Op.String() + " " + y
	var body string
	switch {
	case e.Op == IsNull:
		body = anyNull
	case e.Op == And || e.Op == Or:
		body = fmt.Sprintf("%[1]s == %[3]t || %[2]s == %[3]t ? %[3]t : %[4]s", x, y, e.Op == Or, strict(infix))
	case e.Op == In:
		body = fmt.Sprintf("%s != nil && %[1]s in [%s] ? true : %s", x, strings.Join(names[1:], ","), strict("false"))
	case e.Op == If:
		body = fmt.Sprintf("%s == true ? %s : %s", x, names[1], y)
	case e.Op == Coalesce:
		body = x + " ?? " + y
	case e.Op == Cast:
		body = strict("float(" + x + ")")
	case e.Op == Call:
		body = strict(e.Func.Name + "(" + x + ")")
	case e.Op == Not || e.Op == Neg:
		body = strict(e.Op.String() + " " + x)
	case e.Op == Eq:
		body = strict(x + " == " + y)
	case e.Op.IsComparison():
		body = strict(infix)
	case e.Op == Mod && e.Type == tuple.Float:
		body = strict("finite(mod(" + x + "," + y + "))")
	case e.Op == Mod:
		body = strict(y + " == 0 ? nil : " + infix)
	case e.Type == tuple.Float:
		body = strict("finite(" + infix + ")")
	default:
		body = strict(fmt.Sprintf("fits(%s, %q, %s) ? %s : nil", x, e.Op.String(), y, infix))
	}
	return "(" + lets + body + ")"
}

func environment(e *Expr, in Input, position int) map[string]any {
	var leaves []any
	for n := range e.Nodes() {
		v := tuple.Null
		source := in.Sources[n.Source]
		row := position
		if source.Rows != nil {
			row = int(source.Rows[position])
		}
		switch n.Op {
		case Literal:
			v = n.valueIn(in.Dict)
		case Column:
			v = source.Batch.Cols[n.Col][row]
		case Prob:
			v = tuple.FloatValue(source.P[row])
		}
		leaves = append(leaves, nil)
		if v != tuple.Null {
			leaves[len(leaves)-1] = toExpr(n.Type, v, in.Dict, time.UTC)
		}
	}
	return map[string]any{"leaves": leaves, "mod": math.Mod, "finite": finite, "fits": fits}
}

func finite(f float64) any {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return nil
	}
	return f
}

func fits(x int, op string, y int) bool {
	var z big.Int
	map[string]func(x, y *big.Int) *big.Int{"+": z.Add, "-": z.Sub, "*": z.Mul}[op](big.NewInt(int64(x)), big.NewInt(int64(y)))
	return z.Abs(&z).IsInt64()
}

type generator struct {
	*rand.Rand
	*writer
}

func pick[T any](g generator, options ...T) T { return options[g.IntN(len(options))] }

func (g generator) literal(t tuple.Type) *Expr {
	switch {
	case g.IntN(6) == 0:
		return NewLiteral(t, tuple.Null)
	case t == tuple.Bool:
		return NewBool(g.IntN(2) == 0)
	case t == tuple.Int:
		return NewInt(pick[int64](g, 0, 1, -1, 2, 7, -3, 1<<32, math.MaxInt64, -math.MaxInt64))
	case t == tuple.Float:
		return NewFloat(pick(g, 0, 1, -1, 0.5, 2, -7.25, 1e308, 5e-324))
	}
	return NewString(pick(g, "", "a", "b", "B", "ab", "é"))
}

func (g generator) expr(t tuple.Type, depth int) *Expr {
	sub := func(t tuple.Type) *Expr { return g.expr(t, depth-1) }
	choice := g.IntN(12)
	switch {
	case depth == 0 && choice < 4:
		return g.literal(t)
	case depth == 0 && choice == 4 && t == tuple.Float:
		return NewProb(g.IntN(2), "p")
	case depth == 0:
		return NewColumn(g.IntN(2), slices.Index(columnTypes, t), t.String(), t)
	case choice == 0:
		return g.call("if", sub(tuple.Bool), sub(t), sub(t))
	case choice == 1:
		return g.call("coalesce", sub(t), sub(t))
	case t == tuple.String:
		return pick(g, g.call("upper", sub(t)), g.expr(t, 0))
	case t == tuple.Bool:
		u := pick(g, columnTypes[1:]...)
		return pick(g,
			func() *Expr { return g.op(sub(u), pick(g, Eq, Ne, Lt, Le, Gt, Ge), sub(u)) },
			func() *Expr { return g.op(sub(tuple.Int), pick(g, Eq, Lt, Ge), sub(tuple.Float)) },
			func() *Expr { return g.op(sub(t), pick(g, And, Or), sub(t)) },
			func() *Expr { return g.keep(g.Unary(Not, sub(t))) },
			func() *Expr { return g.keep(g.Unary(IsNull, sub(u))) },
			func() *Expr { return g.keep(g.In(sub(u), g.literal(u), sub(u), g.literal(u))) },
		)()
	case choice == 2:
		return g.keep(g.Unary(Neg, sub(t)))
	case t == tuple.Int:
		return g.op(sub(t), pick(g, Add, Sub, Mul, Mod), sub(t))
	}
	return g.op(sub(pick(g, tuple.Int, t)), pick(g, Add, Sub, Mul, Div, Mod), sub(t))
}

func (g generator) input() Input {
	in := Input{Len: 1 + g.IntN(12), Dict: tuple.NewDictionary()}
	for range 2 {
		source := Source{Batch: &tuple.Batch{Cols: make([][]tuple.Value, len(columnTypes))}}
		for range in.Len {
			source.P = append(source.P, g.Float64())
			source.Rows = append(source.Rows, int32(g.IntN(in.Len)))
			for c, t := range columnTypes {
				source.Batch.Cols[c] = append(source.Batch.Cols[c], g.literal(t).valueIn(in.Dict))
			}
		}
		in.Sources = append(in.Sources, source)
	}
	in.Sources[0].Rows = nil
	return in
}

func BenchmarkSelect(b *testing.B) {
	const n = 4096
	w := ticks()
	column := make([]tuple.Value, n)
	for i := range column {
		column[i] = tuple.Value(rand.IntN(100))
	}
	x := NewColumn(0, 0, "x", tuple.Int)
	in := Input{Len: n, Sources: []Source{{Batch: &tuple.Batch{Cols: [][]tuple.Value{column}}}}}
	for _, e := range []*Expr{
		w.op(x, Ne, NewInt(50)),
		w.op(w.op(w.op(x, Add, x), Gt, NewInt(50)), And, w.op(x, Lt, NewInt(70))),
		w.op(w.call("abs", x), Gt, NewInt(50)),
	} {
		b.Run(e.String(), func(b *testing.B) {
			ev := NewEvaluator(e)
			rows := []int32(nil)
			for b.Loop() {
				rows, _ = ev.Select(rows, in)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*n), "ns/row")
		})
	}
}
