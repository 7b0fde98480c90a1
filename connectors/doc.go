// Package connectors moves rows between a diagram and the world outside it.
//
// [Read] reads a finite source to its end, a [Listener] reads live ones, [Sniff]
// describes a file that has no diagram yet, and a [Writer] writes results.
//
// This package may change in any release: programs use package surmise.
package connectors
