// Package operators holds the operators of the diagram language.
//
// Each is a struct that implements [Plan]. It names columns by position,
// trusts that they have been checked, and computes its result's columns with a
// Schema method. Expressions read the first input as source 0 and the second as
// source 1. Arguments holds the arguments as the diagram wrote them, for the spec.
//
// No operator passes on, counts or pairs a tuple of probability 0.
//
// This package may change in any release: programs use package surmise.
package operators
