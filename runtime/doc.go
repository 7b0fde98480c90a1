// Package runtime runs a graph of operators over periods of event time.
//
// Its core is a deterministic step: from a state and one [Period] of readings
// to a new state and that period's results. The step reads no clock, and
// neither map order nor the numbers of interned strings reach a result. So
// running, resuming after a crash and replaying for lineage are one function,
// [Engine.Step].
//
// The package knows no particular operator. It may change in any release:
// programs use package surmise.
package runtime
