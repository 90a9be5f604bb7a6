package actions

import (
	"errors"
	"strconv"
	"time"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/damage"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/sleep"
)

// maxSweep bounds the records that one background transaction rewrites.
const maxSweep = 256

var errStopScan = errors.New("enough records were scanned")

// dueWork is what a dataset needs done without a caller asking: executions to resume, approvals to
// expire and arguments to erase.
type dueWork struct {
	executing   []string
	overdue     []uint64
	eraseBefore time.Time
	uncounted   bool
}

func (s *Service) sweepLoop(catalog Catalog) {
	for running := true; running; running = sleep.For(s.running, sweepInterval) {
		for _, d := range catalog.List() {
			if !d.Leads() {
				continue
			}
			if err := s.sweep(d); err != nil && s.running.Err() == nil && !fault.Is(err, fault.Unavailable) {
				s.config.Logger.Warn("the upkeep of action requests failed", "dataset", d.Name(), "error", err)
			}
		}
	}
}

func (s *Service) sweep(d *dataset.Dataset) (err error) {
	defer damage.Guard(&err)()
	session := s.asSystem(d)
	due, err := inspect(s.running, session, (*txn).dueWork)
	if err != nil {
		return err
	}
	for _, id := range due.executing {
		s.drive(d, id)
	}
	if len(due.overdue) > 0 {
		_, err = commit(s.running, session, func(t *txn) (struct{}, error) { return struct{}{}, t.expireAll(due.overdue) })
	}
	if err == nil && due.uncounted {
		_, err = commit(s.running, session, func(t *txn) (struct{}, error) { return struct{}{}, t.countEarlier() })
	}
	if err == nil && !due.eraseBefore.IsZero() {
		_, err = session.EraseArguments(s.running, due.eraseBefore)
	}
	return err
}

func (t *txn) dueWork() (due dueWork, err error) {
	if t.ledger.Events == 0 {
		return due, nil
	}
	due.uncounted = t.ledger.Counted < t.ledger.Requests
	controls, err := t.controls()
	if err != nil {
		return due, err
	}
	if controls.Suspension == nil {
		if due.executing, err = t.executing(); err != nil {
			return due, err
		}
	}
	if due.eraseBefore, err = t.erasureDue(controls); err != nil {
		return due, err
	}
	due.overdue, err = t.indexed(expiryKeys, numbered(expiryKeys, uint64(t.Time().UnixMicro())), maxSweep)
	return due, err
}

func (t *txn) executing() (ids []string, err error) {
	holders, err := t.Holders()
	for _, id := range holders {
		if r, err := t.record(id); err != nil {
			return nil, err
		} else if r.State == Executing {
			ids = append(ids, id)
		}
	}
	return ids, err
}

// indexed returns up to limit request numbers from the keys that have a prefix and precede end.
func (t *txn) indexed(prefix, end string, limit int) (numbers []uint64, err error) {
	err = t.Scan(prefix, func(key string, value []byte) error {
		if key >= end || len(numbers) == limit {
			return errStopScan
		}
		number, err := strconv.ParseUint(string(value), 10, 64)
		numbers = append(numbers, number)
		return err
	})
	if errors.Is(err, errStopScan) {
		err = nil
	}
	return numbers, err
}

func (t *txn) expireAll(numbers []uint64) error {
	for _, number := range numbers {
		r, err := t.recordAt(number)
		if err == nil && t.isOverdue(r) {
			err = t.expire(r)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
