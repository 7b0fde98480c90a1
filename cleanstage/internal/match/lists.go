package match

import "github.com/surmise-spe/surmise/internal/core/tuple"

// termLists collects the terms of one group after another. A row that joined tables
// give more than once is listed once.
type termLists struct {
	tuple.Groups
	// amounts has an entry for each of Rows, or none for COUNT.
	amounts []float64
	// amountsOf has them by group, once the lists are finished.
	amountsOf [][]float64
	// addsRepeats means that a repeated row's amounts add up.
	addsRepeats bool

	// Groups are stamped with their number plus epoch, so that no reset need clear
	// the marks. These hold, by row, the stamp of the last group that had it.
	epoch, lastStamp  int64
	marks, fixedMarks []int64
	// positions holds, by row, its last place in Rows. It is kept only with addsRepeats.
	positions []int32
}

func (l *termLists) reset(addsRepeats bool) {
	l.Starts = l.Starts[:0]
	l.Rows = l.Rows[:0]
	l.amounts = l.amounts[:0]
	l.addsRepeats = addsRepeats
	l.epoch = l.lastStamp + 1
}

// add adds a row to a group, with the ith of the amounts if there are any.
func (l *termLists) add(group, row int32, amounts []float64, i int) {
	l.marks = covering(l.marks, row)
	if !l.mark(&l.marks[row], group) {
		if l.addsRepeats {
			l.amounts[l.positions[row]] += amounts[i]
		}
		return
	}
	if l.addsRepeats {
		l.positions = covering(l.positions, row)
		l.positions[row] = int32(len(l.Rows))
	}
	if amounts != nil {
		l.amounts = append(l.amounts, amounts[i])
	}
	l.endGroupsBelow(int(group))
	l.Rows = append(l.Rows, row)
}

// isNewFixed reports whether a group has not had a row of history before.
func (l *termLists) isNewFixed(group, row int32) bool {
	l.fixedMarks = covering(l.fixedMarks, row)
	return l.mark(&l.fixedMarks[row], group)
}

func (l *termLists) mark(mark *int64, group int32) (isNew bool) {
	l.lastStamp = l.epoch + int64(group)
	isNew = *mark != l.lastStamp
	*mark = l.lastStamp
	return isNew
}

// covering extends a list with zeros until it has an entry for a row.
func covering[T int32 | int64](list []T, row int32) []T {
	if int(row) < len(list) {
		return list
	}
	return append(list, make([]T, int(row)+1-len(list))...)
}

func (l *termLists) endGroupsBelow(n int) {
	for len(l.Starts) <= n {
		l.Starts = append(l.Starts, int32(len(l.Rows)))
	}
}

// finish ends the last of n groups.
func (l *termLists) finish(n int) {
	l.endGroupsBelow(n)
	l.amountsOf = l.amountsOf[:0]
	if len(l.amounts) == 0 {
		return
	}
	for group := range n {
		l.amountsOf = append(l.amountsOf, l.amounts[l.Starts[group]:l.Starts[group+1]])
	}
}

// termsOf returns a group's rows, which the caller has, with their amounts.
func (l *termLists) termsOf(group int32, rows []int32) Terms {
	if len(l.amountsOf) == 0 {
		return Terms{Rows: rows}
	}
	return Terms{Rows: rows, amounts: &l.amountsOf[group]}
}
