package main

import (
	"slices"
	"time"
)

// A step of a scenario is a job, or without a name some work that the jobs need.
type step struct {
	name string
	run  func() error
}

// scenario takes steps that build on each other, unless none of their jobs is wanted.
func (r *benchmark) scenario(steps ...step) error {
	if !slices.ContainsFunc(steps, func(s step) bool { return s.name != "" && r.wants(s.name) }) {
		return nil
	}
	for _, s := range steps {
		if err := s.run(); err != nil {
			return err
		}
	}
	return nil
}

func untimed(work func() error) step { return step{run: work} }

func (r *benchmark) timed(name string, work func() error) step {
	return step{name, func() error { return r.once(name, work) }}
}

func (r *benchmark) repeated(j job) step {
	return step{j.name, func() error { return r.repeat("", j) }}
}

func (r *benchmark) rated(j job) step { return step{j.name, func() error { return r.rate(j) }} }

// counted records how many items some work gets through in a second.
func (r *benchmark) counted(name string, items func() int, work func() error) step {
	rate := func(elapsed time.Duration) string { return formatRate(items(), elapsed) }
	return step{name, func() error { return r.measure(name, work, rate) }}
}

func inOrder(works ...func() error) error {
	for _, work := range works {
		if err := work(); err != nil {
			return err
		}
	}
	return nil
}
