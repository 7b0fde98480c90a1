package match

import "math/bits"

// A total is a sum in fixed point, with 80 bits after the point and 48 before it.
// That holds every probability down to Negligible without rounding, so the
// difference of two running totals is exact, and the same wherever the running
// began: before a restart or after it.
type total struct{ high, low uint64 }

const (
	highScale = 1 << 16
	lowScale  = 1 << 64
)

func (t total) plus(x float64) total {
	whole := uint64(x * highScale)
	fraction := uint64((x*highScale - float64(whole)) * lowScale)
	low, carry := bits.Add64(t.low, fraction, 0)
	return total{t.high + whole + carry, low}
}

func (t total) minus(u total) total {
	low, borrow := bits.Sub64(t.low, u.low, 0)
	return total{t.high - u.high - borrow, low}
}

func (t total) float() float64 { return (float64(t.high) + float64(t.low)/lowScale) / highScale }
