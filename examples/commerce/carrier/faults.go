package carrier

import "net/http"

// A Step is a kind of request to the carrier.
type Step int

// The steps.
const (
	Upgrade Step = iota
	Cancel
	Lookup
)

// A Fault is a way to mishandle one request.
type Fault int

// The faults. Decline and Partial have no effect on a lookup.
const (
	None        Fault = iota
	Unavailable       // do nothing, and answer 503
	DropRequest       // do nothing, and close the connection
	DropReply         // do the work, and close the connection
	Stall             // do the work, and stay silent until the caller gives up
	Decline           // do nothing, and say so
	Partial           // do the work, and report it half done
)

// SetFaults has choose decide the fate of each later request; nil restores good behaviour. Calls
// of choose do not overlap, and it must not use the carrier.
func (c *Carrier) SetFaults(choose func(Step) Fault) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.faults = choose
}

// answer runs work under the lock and replies with its outcome, as far as the chosen fault allows.
func (c *Carrier) answer(w http.ResponseWriter, r *http.Request, step Step, work func(Fault) outcome) {
	switch fault, result := c.attempt(step, work); fault {
	case Unavailable:
		http.Error(w, "try again later", http.StatusServiceUnavailable)
	case Stall:
		<-r.Context().Done()
		panic(http.ErrAbortHandler)
	case DropRequest, DropReply:
		panic(http.ErrAbortHandler)
	default:
		reply(w, result)
	}
}

func (c *Carrier) attempt(step Step, work func(Fault) outcome) (fault Fault, result outcome) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.faults != nil {
		fault = c.faults(step)
	}
	if fault != Unavailable && fault != DropRequest {
		result = work(fault)
	}
	return fault, result
}
