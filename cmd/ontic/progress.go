package main

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/onticdb/ontic/wire"
)

const (
	// progressDelay keeps quick commands from flashing a bar.
	progressDelay   = 300 * time.Millisecond
	progressRefresh = 100 * time.Millisecond
	// progressLineInterval is how often a log gets a line.
	progressLineInterval = 15 * time.Second
)

// A progress shows that long work is going on: as a bar on a terminal, and elsewhere as a line now and then.
// Stop it before printing.
type progress struct {
	phase atomic.Pointer[phase]
	stop  func()
}

// A phase is one step of the work, counted in bytes or in quads.
type phase struct {
	label   string
	total   int64 // 0 if it is not known
	inQuads bool
	began   time.Time
	done    atomic.Int64
}

// silentProgress returns one that shows nothing.
func silentProgress() *progress {
	p := &progress{stop: func() {}}
	p.phase.Store(new(phase))
	return p
}

// startProgress shows a bar for work on total bytes, or a spinner if total is 0.
func startProgress(stderr io.Writer, label string, total int64) *progress {
	p := &progress{}
	p.phase.Store(&phase{label: label, total: total, began: time.Now()})
	stopping, stopped := make(chan struct{}), make(chan struct{})
	p.stop = sync.OnceFunc(func() {
		close(stopping)
		<-stopped
	})
	goesOn := func(wait time.Duration) bool {
		select {
		case <-stopping:
			return false
		case <-time.After(wait):
			return true
		}
	}
	go func() {
		defer close(stopped)
		if !isTerminal(stderr) {
			p.writeLines(stderr, goesOn)
		} else if goesOn(progressDelay) {
			p.draw(stderr, goesOn)
		}
	}()
	return p
}

// writeLines says nothing of work that has no figures, such as a query.
func (p *progress) writeLines(stderr io.Writer, goesOn func(time.Duration) bool) {
	for goesOn(progressLineInterval) {
		if now := p.phase.Load(); now.inQuads || now.done.Load() > 0 {
			fmt.Fprintf(stderr, "%s: %s\n", now.label, now.describe(time.Since(now.began)))
		}
	}
}

func (p *progress) draw(stderr io.Writer, goesOn func(time.Duration) bool) {
	display := mpb.New(mpb.WithOutput(stderr), mpb.WithWidth(20), mpb.WithRefreshRate(progressRefresh))
	defer display.Wait()
	for running := true; running; {
		now := p.phase.Load()
		var filler mpb.BarFillerBuilder = mpb.SpinnerStyle().PositionLeft()
		if now.total > 0 {
			filler = mpb.BarStyle()
		}
		figures := decor.Any(func(decor.Statistics) string { return now.describe(time.Since(now.began)) })
		// The total is set afterwards so that the bar stays up, with its clock, past the last byte.
		bar := display.New(0, filler, mpb.PrependDecorators(decor.Name(now.label)), mpb.AppendDecorators(figures))
		bar.SetTotal(now.total, false)
		for running && p.phase.Load() == now {
			bar.SetCurrent(now.done.Load())
			running = goesOn(progressRefresh)
		}
		bar.Abort(true)
	}
}

// describe gives what is done, the rate and the time left, as far as they are known.
func (p *phase) describe(elapsed time.Duration) string {
	amount := func(n int64) string { return humanize.IBytes(uint64(n)) }
	if p.inQuads {
		amount = func(n int64) string { return humanize.Comma(n) + " quads" }
	}
	done := p.done.Load()
	if done == 0 || elapsed <= 0 {
		return elapsed.Round(time.Second).String()
	}
	rate := amount(int64(float64(done)/elapsed.Seconds())) + "/s"
	if p.total < done {
		return fmt.Sprintf("%s, %s", amount(done), rate)
	}
	left := time.Duration(float64(elapsed) * float64(p.total-done) / float64(done))
	return fmt.Sprintf("%s of %s, %s, %s left", amount(done), amount(p.total), rate, left.Round(time.Second))
}

// advance takes the report of a load that is being built.
func (p *progress) advance(report wire.LoadProgress) {
	label := strings.ToUpper(report.Phase[:min(len(report.Phase), 1)]) + report.Phase[min(len(report.Phase), 1):]
	if p.phase.Load().label != label {
		p.phase.Store(&phase{label: label, total: report.Total, inQuads: true, began: time.Now()})
	}
	p.phase.Load().done.Store(report.Done)
}

// Write counts bytes as done; use it with io.TeeReader.
func (p *progress) Write(done []byte) (int, error) {
	p.phase.Load().done.Add(int64(len(done)))
	return len(done), nil
}

// until returns a writer to out. If that is the terminal, its first write takes the bar down.
func (p *progress) until(out io.Writer) io.Writer {
	if !isTerminal(out) {
		return out
	}
	return writerFunc(func(text []byte) (int, error) {
		p.stop()
		return out.Write(text)
	})
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }
