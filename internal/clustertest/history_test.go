//go:build unix

package clustertest

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/internal/fault"
)

// A fate is what a client knows of a write.
type fate int

const (
	acknowledged fate = iota
	refused           // and so not committed
	unknown
)

func fateOf(err error) fate {
	switch {
	case err == nil:
		return acknowledged
	case fault.Is(err, fault.Unavailable), fault.Is(err, fault.ShapeViolation):
		return refused
	default:
		return unknown
	}
}

// An operation reads a register, sets it, or sets it if it holds an expected value. Every value is
// written by one operation only, and a register starts at 0.
type operation struct {
	register int
	write    bool
	expect   int // -1: any
	value    int
	// applied is whether the write changed the register.
	applied    bool
	fate       fate
	start, end int64
}

// A history is the operations on some registers, as their clients saw them.
type history struct {
	began  time.Time
	serial atomic.Int64

	mu         sync.Mutex
	operations []operation
}

func (h *history) now() int64 { return int64(time.Since(h.began)) }

func (h *history) record(op operation) {
	op.end = h.now()
	h.mu.Lock()
	defer h.mu.Unlock()
	h.operations = append(h.operations, op)
}

func (h *history) read(ctx context.Context, d *client.Dataset, register int) (int, error) {
	op := operation{register: register, start: h.now()}
	rows, err := query(ctx, d, fmt.Sprintf("SELECT ?v { :register%d :value ?v }", register))
	if err != nil {
		return 0, err
	}
	if op.value = -1; len(rows) == 1 { // No write makes -1, so the check fails on any other number of rows.
		op.value, _ = strconv.Atoi(rows[0][0])
	}
	h.record(op)
	return op.value, nil
}

func (h *history) write(ctx context.Context, d *client.Dataset, register, expect int) error {
	return h.writeWhere(ctx, d, register, expect, "")
}

// writeWhere takes a further pattern, which must have one solution. The write also leaves a random
// receipt, by which the end of the run tells how often it was applied.
func (h *history) writeWhere(ctx context.Context, d *client.Dataset, register, expect int, pattern string) error {
	op := operation{register: register, write: true, expect: expect, value: int(h.serial.Add(1)), start: h.now()}
	result, err := update(ctx, d, fmt.Sprintf(`DELETE { :register%d :value ?old } INSERT { :register%[1]d :value %d . ?receipt :receiptOf %[2]d }
		WHERE { :register%[1]d :value ?old FILTER(%[3]d IN (-1, ?old)) %s BIND(UUID() AS ?receipt) }`, register, op.value, expect, pattern))
	op.fate, op.applied = fateOf(err), result.Changed
	h.record(op)
	return err
}

// check holds the operations against the receipts, counted by value, and against a register.
func (h *history) check(receipts map[int]int) error {
	var checked []porcupine.Operation
	for _, op := range h.operations {
		switch count := receipts[op.value]; {
		case !op.write:
		case count > 1:
			return fmt.Errorf("a write was applied %d times: %+v", count, op)
		case op.fate != unknown && op.applied != (count == 1):
			return fmt.Errorf("a write was applied %d times, but its client was told otherwise: %+v", count, op)
		case op.fate != acknowledged && count == 0:
			continue
		case op.fate == unknown:
			op.applied, op.end = true, math.MaxInt64
		}
		checked = append(checked, porcupine.Operation{Input: op, Call: op.start, Return: op.end})
	}
	if verdict := porcupine.CheckOperationsTimeout(registerModel(), checked, 5*time.Minute); verdict != porcupine.Ok {
		return fmt.Errorf("the history of %d operations is not shown to be linearizable: %s", len(checked), verdict)
	}
	return nil
}

func registerModel() porcupine.Model {
	return porcupine.Model{
		Partition: func(all []porcupine.Operation) [][]porcupine.Operation {
			parts := make([][]porcupine.Operation, registers)
			for _, op := range all {
				register := op.Input.(operation).register
				parts[register] = append(parts[register], op)
			}
			return parts
		},
		Init: func() any { return 0 },
		Step: func(state, input, _ any) (bool, any) {
			held, op := state.(int), input.(operation)
			switch matches := op.expect == -1 || op.expect == held; {
			case !op.write:
				return op.value == held, held
			case op.applied:
				return matches, op.value
			default:
				return !matches, held
			}
		},
	}
}
