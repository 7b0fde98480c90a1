// Package reuse sizes scratch slices in the memory that they already have, so that
// work repeated each period does not allocate.
package reuse

import "slices"

// Resized returns n elements with any contents, in s's memory if that is large enough.
func Resized[T any](s []T, n int) []T {
	if n <= cap(s) {
		return s[:n]
	}
	return slices.Grow(s[:0], n)[:n]
}

// Filled is [Resized] with every element set to v.
func Filled[T any](s []T, n int, v T) []T {
	s = Resized(s, n)
	for i := range s {
		s[i] = v
	}
	return s
}

// Touched returns n zeros in new memory, for a hash table. It writes them, since a
// fresh page that is read before it is written costs two faults and not one.
func Touched[T any](n int) []T {
	s := make([]T, n)
	clear(s)
	return s
}

// Gathered returns a column's elements at some positions, in dst's memory. That may
// be the column's own, if the positions rise. An empty column stays empty.
func Gathered[T any](dst, column []T, positions []int32) []T {
	if len(column) == 0 {
		return dst[:0]
	}
	dst = Resized(dst, len(positions))
	for i, position := range positions {
		dst[i] = column[position]
	}
	return dst
}
