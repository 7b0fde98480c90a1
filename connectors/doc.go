// Package connectors moves rows between a diagram and the world outside it.
//
// [Read] reads a finite source to its end, a [Listener] reads live ones, [Sniff]
// describes a file that has no diagram yet, a [Writer] writes results to a
// file, and an [Outbox] sends them to a server.
//
// This package may change in any release: programs use package surmise.
package connectors
