package main

import (
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
)

const (
	// progressDelay keeps quick commands from flashing a bar.
	progressDelay   = 300 * time.Millisecond
	progressRefresh = 100 * time.Millisecond
)

// A progress shows that long work is going on, on a terminal only. Stop it before printing.
type progress struct {
	bytes atomic.Int64
	stop  func()
}

// startProgress shows a bar for work on total bytes, or a spinner if total is 0.
func startProgress(stderr io.Writer, label string, total int64) *progress {
	p := &progress{stop: func() {}}
	if !isTerminal(stderr) {
		return p
	}
	stopping, stopped := make(chan struct{}), make(chan struct{})
	p.stop = sync.OnceFunc(func() {
		close(stopping)
		<-stopped
	})
	go func() {
		defer close(stopped)
		select {
		case <-stopping:
		case <-time.After(progressDelay):
			p.draw(stderr, label, total, stopping)
		}
	}()
	return p
}

func (p *progress) draw(stderr io.Writer, label string, total int64, stopping <-chan struct{}) {
	display := mpb.New(mpb.WithOutput(stderr), mpb.WithWidth(40), mpb.WithRefreshRate(progressRefresh))
	var filler mpb.BarFillerBuilder = mpb.SpinnerStyle().PositionLeft()
	decorators := []decor.Decorator{decor.Elapsed(decor.ET_STYLE_GO)}
	if total > 0 {
		filler = mpb.BarStyle()
		decorators = append(decorators, decor.CountersKibiByte("  % .1f / % .1f"))
	}
	// The total is set afterwards so that the bar stays up, with its clock, past the last byte.
	bar := display.New(0, filler, mpb.PrependDecorators(decor.Name(label)), mpb.AppendDecorators(decorators...))
	bar.SetTotal(total, false)
	for {
		bar.SetCurrent(p.bytes.Load())
		select {
		case <-stopping:
			bar.Abort(true)
			display.Wait()
			return
		case <-time.After(progressRefresh):
		}
	}
}

// Write counts bytes as done; use it with io.TeeReader.
func (p *progress) Write(done []byte) (int, error) {
	p.bytes.Add(int64(len(done)))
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
