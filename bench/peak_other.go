//go:build !unix

package main

import "os"

// peakBytes returns 0, since only Unix reports a finished process's memory.
func peakBytes(*os.ProcessState) int64 { return 0 }
