package main

import (
	"fmt"
	"slices"
	"time"
)

// A step of a scenario is a job, or without a name some work that the jobs need.
type step struct {
	name string
	take func() error
}

// scenario takes steps that build on each other, unless none of their jobs is wanted.
func (r *run) scenario(steps ...step) error {
	if !slices.ContainsFunc(steps, func(s step) bool { return s.name != "" && r.wants(s.name) }) {
		return nil
	}
	for _, s := range steps {
		if err := s.take(); err != nil {
			return err
		}
	}
	return nil
}

func untimed(work func() error) step { return step{take: work} }

func (r *run) timed(name string, work func() error) step {
	return step{name, func() error { return r.once(name, work) }}
}

func (r *run) repeated(j job) step { return step{j.name, func() error { return r.repeat("", j) }} }

func (r *run) rated(j job) step { return step{j.name, func() error { return r.rate(j) }} }

// counted records how many items some work gets through in a second.
func (r *run) counted(name string, items func() int, work func() error) step {
	return step{name, func() error {
		start := time.Now()
		if err := work(); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		r.record(name, formatRate(items(), time.Since(start)))
		return nil
	}}
}

func inOrder(works ...func() error) error {
	for _, work := range works {
		if err := work(); err != nil {
			return err
		}
	}
	return nil
}
