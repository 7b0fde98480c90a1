package runtime

// The store is the truth. A bundle is committed before it is written, and each
// commit records how far the sink had got before it. A run that resumes takes its
// sink back to there, and catches it up from the store.

import (
	"sync"
	"sync/atomic"
)

// diskSlack is how many bundles may wait while the outlet waits for the disk.
const diskSlack = 2

// An outlet commits bundles, and then writes them.
type outlet struct {
	store Store
	sink  Sink
	// written is the progress of the last bundle that the sink has had.
	written Progress
	fault   atomic.Pointer[error]

	// queue is nil without overlap.
	queue  chan *Bundle
	queued sync.WaitGroup
}

func newOutlet(config DriverConfig, written Progress) *outlet {
	o := &outlet{store: config.Store, sink: config.Sink, written: written}
	if config.Overlap {
		o.queue = make(chan *Bundle, diskSlack)
		go o.serve(o.queue)
	}
	return o
}

func (o *outlet) serve(queue <-chan *Bundle) {
	for bundle := range queue {
		o.attempt(o.deliver, bundle)
		o.queued.Done()
	}
}

func (o *outlet) send(bundle *Bundle) {
	if o.queue == nil {
		o.attempt(o.deliver, bundle)
		return
	}
	o.queued.Add(1)
	o.queue <- bundle
}

// attempt does nothing after the first fault, which it keeps.
func (o *outlet) attempt(work func(*Bundle) error, bundle *Bundle) {
	if o.failure() != nil {
		return
	}
	if err := work(bundle); err != nil {
		o.fault.Store(&err)
	}
}

func (o *outlet) failure() error {
	if fault := o.fault.Load(); fault != nil {
		return *fault
	}
	return nil
}

func (o *outlet) deliver(bundle *Bundle) error {
	// Periods that were only passed over need no commit: they can be passed over again.
	if len(bundle.Periods) > 0 || bundle.State != nil {
		if err := o.commit(bundle); err != nil {
			return err
		}
	}
	o.written = bundle.Progress
	return o.sink.Write(bundle)
}

func (o *outlet) commit(bundle *Bundle) error {
	if o.store == nil {
		return nil
	}
	data, err := o.sink.Checkpoint()
	if err != nil {
		return err
	}
	checkpoint := Checkpoint{Unwritten: o.written.Next, Data: data}
	if queueing, ok := o.sink.(QueueingSink); ok {
		checkpoint.Queued = queueing.Queued()
	}
	return o.store.Commit(bundle, checkpoint)
}

// sync records that the sink has everything.
func (o *outlet) sync() error {
	o.queued.Wait()
	o.attempt(o.commit, &Bundle{Progress: o.written})
	return o.failure()
}

func (o *outlet) close() {
	if o.queue != nil {
		o.queued.Wait()
		close(o.queue)
		o.queue = nil
	}
}
