package endpoint

import (
	"io"
	"time"

	"github.com/surmise-spe/surmise/internal/core/tuple"
)

// A Delivery is what a live source has received since its last one.
type Delivery struct {
	// Readings has the source's schema, or is nil. The receiver only borrows it.
	Readings *tuple.Batch
	Rejected []Rejection
	// Position, unless nil, is stored with the readings, and handed back to the
	// source when a run resumes.
	Position []byte
	// Backlog, unless nil, says that older readings are known to be on their way,
	// from about this time on. It is null if their time is not known yet.
	Backlog *tuple.Value
}

// A Receiver is the run's side of a live source. Its functions may be called
// from any goroutine.
type Receiver struct {
	// Zone is for times with no offset.
	Zone *time.Location
	// Stdin is read for the location "-".
	Stdin io.Reader
	// Session is a name that stays the same when a stored run resumes, for a broker
	// to know it by. It is empty if the run has no store.
	Session string
	// Position is that of the last stored delivery, or nil.
	Position []byte
	// Dictionary says where the strings of the next delivery should go.
	Dictionary func() *tuple.Dictionary
	// Deliver returns nil once the delivery is safe, which with a store means
	// durable. Only then may the source acknowledge it. It blocks while the run is
	// behind.
	Deliver func(Delivery) error
	// Connected says whether silence means that there is nothing to read. It is
	// taken as false at first, and while it is false no period closes by the clock.
	Connected func(bool)
	// Answered says that the server has answered a question asked at that time, and had
	// nothing more to send. Once it is called, a silence counts only as far as that.
	Answered func(asked time.Time)
	// Say tells the user something at once, and Warn something that may be wrong.
	Say, Warn func(message string)
}
