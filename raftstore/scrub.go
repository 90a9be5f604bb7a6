package raftstore

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"time"

	"github.com/onticdb/ontic/internal/sleep"
)

const (
	scrubBytesPerSecond = 32 << 20
	// After a pass the scrub rests scrubRestFactor times as long as that took, and at least minScrubRest.
	scrubRestFactor = 10
	minScrubRest    = 10 * time.Second
	// A file and a record count as this many bytes more, for the work of getting at them.
	scrubFileBytes   = 64 << 10
	scrubRecordBytes = 2 << 10
)

// scrubLoop finds the damage in files that nobody reads, while healthy copies are still to be had.
func (n *Node) scrubLoop(ctx context.Context) {
	for rest := minScrubRest; sleep.For(ctx, rest); {
		began := time.Now()
		pace := &pacer{ctx: ctx}
		for _, shard := range n.allRunning() {
			if err := shard.machine.scrub(pace.spend); err != nil && ctx.Err() == nil && shard.Failure() == nil && shard.running.Err() == nil {
				n.config.Logger.Warn("a replica was not scrubbed", "shard", shard.id, "error", err)
			}
		}
		n.scrubs.Add(1)
		rest = max(minScrubRest, scrubRestFactor*time.Since(began))
	}
}

// A pacer holds the scrub to its rate.
type pacer struct {
	ctx   context.Context
	spent int
}

func (p *pacer) spend(bytes int) error {
	const step = 1 << 20
	if p.spent += bytes; p.spent >= step {
		sleep.For(p.ctx, time.Duration(p.spent)*time.Second/scrubBytesPerSecond)
		p.spent = 0
	}
	return p.ctx.Err()
}

// A spender is a writer that only counts.
type spender func(bytes int) error

func (spend spender) Write(p []byte) (int, error) { return len(p), spend(len(p)) }

// scrub verifies all that the last checkpoint stored, which is what a restart would read.
func (m *machine) scrub(spend spender) error {
	if err := spend(scrubFileBytes); err != nil {
		return err
	}
	m.saving.Lock()
	c, err := m.lastCheckpoint()
	m.saving.Unlock()
	if err != nil {
		return err
	}
	defer c.release()
	return c.files.failIfUnsafe(c.verify(spend))
}

func (c *storedCheckpoint) verify(spend spender) error {
	for _, file := range c.graph {
		if err := errors.Join(spend(scrubFileBytes), file.Verify(spend)); err != nil {
			return err
		}
	}
	for _, staged := range c.state.Stages {
		err := c.files.readStaged(staged, func(r io.Reader) error {
			_, err := io.Copy(spend, r)
			return err
		})
		if err != nil && !errors.Is(err, fs.ErrNotExist) { // A later checkpoint may have deleted it.
			return err
		}
	}
	return c.scanRecords(func(record Record) error { return spend(scrubRecordBytes + record.size()) })
}
