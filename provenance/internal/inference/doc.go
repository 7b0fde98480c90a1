// Package inference finds the inputs behind the outputs of a step that another
// program ran, knowing only the step's Spec and the times in its logs. It
// follows Huq, Apers and Wombacher, "Probabilistic Inference of Fine-Grained
// Data Provenance" (DEXA 2012), whose symbols it keeps:
//
//	λ  the sampling time: the gap from one input tuple to the next
//	δ  the processing delay: from a trigger to the output that it causes
//	α  from the start of a window to its first tuple, 0 or more
//	β  from the last tuple of a window to its trigger, 1 or more
//
// Time is counted in whole units, which in a diagram are its periods. A window
// of size w that triggers at t holds the tuples of [t−w, t).
package inference
