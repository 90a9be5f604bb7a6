package api

import (
	"net/http"
	"sync"
	"time"

	"github.com/onticdb/ontic/wire"
)

// progressInterval is the least time between two interim answers about one phase.
const progressInterval = 250 * time.Millisecond

// interimAnswers tells a client that has asked for it how far its load has come. Others get none, since not
// every HTTP client can take a status of 102.
type interimAnswers struct {
	// mu keeps a report from another goroutine apart from the final answer.
	mu    sync.Mutex
	out   http.ResponseWriter // nil once there are to be no more
	phase string
	sent  time.Time
}

// newInterimAnswers returns what the caller must end before it answers.
func newInterimAnswers(c *call) *interimAnswers {
	if c.Request().Header.Get(wire.ProgressHeader) == "" || !c.Request().ProtoAtLeast(1, 1) {
		return &interimAnswers{}
	}
	return &interimAnswers{out: c.Response().Writer}
}

func (a *interimAnswers) report(progress wire.LoadProgress) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.out == nil || progress.Phase == a.phase && time.Since(a.sent) < progressInterval {
		return
	}
	a.phase, a.sent = progress.Phase, time.Now()
	a.out.Header().Set(wire.ProgressHeader, progress.Encode())
	a.out.WriteHeader(http.StatusProcessing)
	a.out.Header().Del(wire.ProgressHeader)
}

func (a *interimAnswers) end() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.out = nil
}
