package service

import (
	"context"
	"errors"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/wire"
)

func takeAll(q *quota, actor string) (taken []*Holding) {
	for {
		h := &Holding{quota: q, actor: actor}
		if h.Take(1) != nil {
			return taken
		}
		taken = append(taken, h)
	}
}

func TestAnActorGetsHalfOfWhatTheOthersLeave(t *testing.T) {
	q := newMetrics().newQuota("things", "things", 64)
	for i, want := range []int{32, 16, 8, 4, 2, 1} {
		if got := len(takeAll(q, string(rune('a'+i)))); got != want {
			t.Errorf("actor %d got %d, want %d", i, got, want)
		}
	}
}

func TestOneRequestMayTakeMoreThanAShare(t *testing.T) {
	q := newMetrics().newQuota("things", "things", 64)
	large, own, other := &Holding{quota: q, actor: "a"}, &Holding{quota: q, actor: "a"}, &Holding{quota: q, actor: "b"}
	for i, step := range []struct {
		holding *Holding
		units   int64
		granted bool
	}{{large, 50, true}, {own, 1, false}, {other, 1, true}, {large, 10, false}, {large, 9, true}, {other, 1, true}} {
		if err := step.holding.Take(step.units); (err == nil) != step.granted {
			t.Errorf("step %d: got %v", i, err)
		}
	}
	other.Release()
	if err := large.Take(5); err != nil {
		t.Errorf("alone: %v", err)
	}
}

func TestAnActorOverItsShareWaitsAndNobodyElseDoes(t *testing.T) {
	q := newMetrics().newQuota("things", "things", 8)
	taken := takeAll(q, "a")
	if _, err := (&Holding{quota: q, actor: "a"}).await(t.Context(), time.Millisecond); !fault.Is(err, fault.Unavailable) {
		t.Errorf("over its share: got %v", err)
	}
	granted := make(chan error)
	go func() {
		_, err := (&Holding{quota: q, actor: "a"}).await(t.Context(), time.Hour)
		granted <- err
	}()
	for queued := false; !queued; time.Sleep(time.Millisecond) {
		q.mu.Lock()
		queued = len(q.waiting) > 0
		q.mu.Unlock()
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	other := &Holding{quota: q, actor: "b"}
	if waited, err := other.await(ended, 0); waited != 0 || err != nil {
		t.Errorf("another actor waited for %v, and got %v", waited, err)
	}
	other.Release()
	taken[0].Release()
	if err := <-granted; err != nil {
		t.Error(err)
	}
}

func TestAQuotaKeepsItsLimitAndItsCounts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		q := newMetrics().newQuota("things", "things", rapid.Int64Range(1, 100).Draw(t, "limit"))
		var holdings [6]Holding
		var model [len(holdings)]int64
		for i := range holdings {
			holdings[i].quota, holdings[i].actor = q, string(rune('a'+i%3))
		}
		for range 50 {
			i, n := rapid.IntRange(0, len(model)-1).Draw(t, "request"), rapid.Int64Range(-10, 30).Draw(t, "units")
			var used int64
			for _, units := range model {
				used += units
			}
			if used > q.limit || used != q.used {
				t.Fatalf("%d are held and %d counted, of %d", used, q.used, q.limit)
			}
			held := model[i%3] + model[i%3+3]
			switch {
			case n <= 0:
				holdings[i].Release()
				model[i] = 0
			case holdings[i].Take(n) == nil:
				if held > model[i] && held+n > q.limit-used-n {
					t.Fatalf("an actor's two requests hold %d, and leave %d", held+n, q.limit-used-n)
				}
				model[i] += n
			case held+n <= q.limit-used-n:
				t.Fatal("an actor within its share was refused")
			}
		}
	})
}

// A body in zstd may hold files in zstd, and the smallest server has two decoders.
func TestNestedDecodersAreOneRequest(t *testing.T) {
	catalog, err := dataset.Open(t.TempDir(), dataset.Config{})
	if err != nil {
		t.Fatal(err)
	}
	defer catalog.Close()
	n := &Node{metrics: newMetrics(), catalog: catalog}
	n.setLimits(1 << 30)
	c := Caller{node: n, token: &wire.Token{Grant: wire.Grant{Actor: "a"}}}
	if _, err := c.Begin(t.Context(), Operation{Right: wire.ToWrite}); err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	part := func() error { return nil }
	err = c.DecodeZstd(func() error {
		err := errors.Join(c.DecodeZstd(part), c.DecodeZstd(part))
		if used := n.quotas.zstdDecoders.usage(); used != 0.5 {
			t.Errorf("after its parts, the body holds %v of the decoders", used)
		}
		return err
	})
	if used := n.quotas.zstdDecoders.usage(); err != nil || used != 0 {
		t.Errorf("got %v, and %v of the decoders are still held", err, used)
	}
}
