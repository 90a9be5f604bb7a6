package main

import (
	"fmt"
	"io"
	"net/http"
	"time"
)

// timeLargeCatalog measures what many tokens, and many datasets that nobody uses, cost.
func (r *benchmark) timeLargeCatalog() error {
	alone, err := r.newServer("idle")
	if err != nil {
		return err
	}
	defer alone.kill()
	quarter := min(r.size/1000, 1000)
	tokens := func() error {
		root := alone.root()
		for range quarter {
			if err := root.expect("token", "/v1/tokens", jsonType, `{"actor":"someone"}`); err != nil {
				return err
			}
		}
		return nil
	}
	err = r.scenario(
		untimed(alone.start),
		r.timed("isolation/the first quarter of the tokens", tokens),
		untimed(func() error { return inOrder(tokens, tokens) }),
		r.timed("isolation/the last quarter of the tokens", tokens),
		r.idle("isolation/idle datasets, of a core", &alone))
	if err != nil {
		return err
	}
	alone.kill()

	c := &cluster{benchmark: r}
	defer c.kill()
	return r.scenario(
		untimed(func() error {
			err := c.startAs("idle")
			if err == nil {
				c.leader = c.members[0]
			}
			return err
		}),
		r.idle("isolation/idle datasets, of a core of one of three nodes", &c.leader))
}

// idle creates up to 500 datasets, and records the server's use of the processor once they have settled.
func (r *benchmark) idle(name string, at **server) step {
	return step{name, func() error {
		if !r.wants(name) {
			return nil
		}
		s := *at
		for i := range min(r.size/2000, 500) {
			d := s.dataset(fmt.Sprint("idle-", i))
			err := d.do(io.Discard, http.MethodPut, "", "", "", "")
			if err == nil {
				err = r.insert(d, 1)
			}
			d.client.CloseIdleConnections()
			if err != nil {
				return err
			}
		}
		time.Sleep(100 * r.duration)
		before, err := s.metricSum("process_cpu_seconds_total")
		if err != nil {
			return err
		}
		began := time.Now()
		time.Sleep(100 * r.duration)
		after, err := s.metricSum("process_cpu_seconds_total")
		r.record(name, fmt.Sprintf("%.1f%%", 100*(after-before)/time.Since(began).Seconds()))
		return err
	}}
}
