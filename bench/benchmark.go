package main

import (
	"embed"
	"fmt"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

//go:embed catalog orders
var packageFiles embed.FS

const (
	datasetName    = "bench"
	writingClients = 16
)

// A benchmark times the jobs on data of one size.
type benchmark struct {
	options
	size      int
	dir, file string
	data      catalog
	results   *table
	nextPart  atomic.Int64 // how many have been added to the catalog's
	cleanups  []func()
}

func (r *benchmark) path(names ...string) string {
	return filepath.Join(r.dir, filepath.Join(names...))
}

func (r *benchmark) atEnd(cleanup func()) { r.cleanups = append(r.cleanups, cleanup) }

func (r *benchmark) end() {
	for _, cleanup := range slices.Backward(r.cleanups) {
		cleanup()
	}
}

// A job is work that can be repeated. It is told which repetition it is, to vary its input.
type job struct {
	name string
	work func(repetition int) error
}

func (r *benchmark) wants(name string) bool { return r.only.MatchString(name) }

func (r *benchmark) record(name, figure string) {
	if r.wants(name) {
		r.results.set(name, r.size, figure)
	}
}

// once records the time of work that later jobs need. It does the work even if its figure is not
// wanted.
func (r *benchmark) once(name string, work func() error) error {
	return r.measure(name, work, formatDuration)
}

// measure does work once, and records the figure that format makes of its time.
func (r *benchmark) measure(name string, work func() error, format func(time.Duration) string) error {
	start := time.Now()
	if err := work(); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	r.record(name, format(time.Since(start)))
	return nil
}

// repeat records the median time of each job.
func (r *benchmark) repeat(prefix string, jobs ...job) error {
	for _, j := range jobs {
		if !r.wants(prefix + j.name) {
			continue
		}
		times, err := sample(j, r.duration)
		if err != nil {
			return fmt.Errorf("%s%s: %w", prefix, j.name, err)
		}
		r.record(prefix+j.name, formatDuration(times[(len(times)-1)/2]))
	}
	return nil
}

// sample repeats a job for a while, and returns its times in ascending order.
func sample(j job, duration time.Duration) ([]time.Duration, error) {
	var times []time.Duration
	for start := time.Now(); len(times) == 0 || time.Since(start) < duration; {
		began := time.Now()
		if err := j.work(len(times)); err != nil {
			return nil, err
		}
		times = append(times, time.Since(began))
	}
	slices.Sort(times)
	return times, nil
}

// rate records how often a job is done each second by many clients at once.
func (r *benchmark) rate(j job) error {
	if !r.wants(j.name) {
		return nil
	}
	var done atomic.Int64
	client := func(int) error {
		_, err := sample(job{work: func(int) error { return j.work(int(done.Add(1))) }}, 5*r.duration)
		return err
	}
	work := func() error { return concurrently(writingClients, client) }
	return r.counted(j.name, func() int { return int(done.Load()) }, work).run()
}

// concurrently does some work a number of times, with many clients.
func concurrently(times int, work func(repetition int) error) error {
	var clients errgroup.Group
	clients.SetLimit(writingClients)
	for i := range times {
		clients.Go(func() error { return work(i) })
	}
	return clients.Wait()
}

// backlog is how many commits, requests or annotations are made for the jobs that go through them.
func (r *benchmark) backlog() int { return min(r.data.parts/10, 2000) }

// somePart returns a part that the restricted actor sees, far from that of the last repetition.
func (r *benchmark) somePart(repetition int) int { return repetition * 7919 % (r.data.parts / 4) * 4 }
