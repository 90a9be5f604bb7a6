package graph

import (
	"context"

	"github.com/onticdb/ontic/graph/internal/mapped"
	"github.com/onticdb/ontic/graph/internal/run"
	"github.com/onticdb/ontic/memory/scratch"
	"github.com/onticdb/ontic/memory/spill"
)

const (
	layerExtension   = ".quads"
	segmentExtension = ".terms"
	// Long loops look for cancellation once in this many rows.
	cancelInterval = 1 << 16
)

// createLayer writes a layer whose runs fill gives, side by side and index by index.
func createLayer(dir *mapped.Dir, fill func(side int, x index, w *mapped.Writer) (runStats, error)) (*layer, error) {
	file, err := mapped.Create(dir, layerExtension, func(w *mapped.Writer) error {
		var stats [indexCount]runStats
		for side := range sideCount {
			for x := range indexCount {
				counted, err := fill(side, x, w)
				if err != nil {
					return err
				}
				if side == added {
					stats[x] = counted
				}
				w.EndSection()
			}
		}
		w.Section(spill.Bytes(combineStats(&stats)))
		return nil
	})
	if err != nil {
		return nil, err
	}
	l, err := openLayer(file)
	if err != nil {
		file.Release()
		return nil, err
	}
	return l, nil
}

// A runWriter writes one index and gathers its statistics.
type runWriter struct {
	keys  *run.Writer
	stats runStats
}

func newRunWriter(x index, emit func([]byte), pool *scratch.Pool) *runWriter {
	return &runWriter{keys: run.NewWriter(emit, pool), stats: runStats{index: x}}
}

func (w *runWriter) add(key run.Key) {
	w.keys.Add(key)
	w.stats.observe(key[0], key[1])
}

// addColumns adds so many keys, a few at a time. fill gives those from a place on, as many as the columns are long.
func (w *runWriter) addColumns(count int, fill func(columns [4][]uint64, from int)) {
	for from := 0; from < count; {
		columns := w.keys.Room()
		n := min(len(columns[0]), count-from)
		for c := range columns {
			columns[c] = columns[c][:n]
		}
		fill(columns, from)
		w.stats.observeAll(columns[0], columns[1])
		w.keys.Advance(n)
		from += n
	}
}

func (w *runWriter) addAll(keys []run.Key) {
	w.addColumns(len(keys), func(columns [4][]uint64, from int) {
		a, b, c, d := columns[0], columns[1], columns[2], columns[3]
		for i := range a {
			key := &keys[from+i]
			a[i], b[i], c[i], d[i] = key[0], key[1], key[2], key[3]
		}
	})
}

func (w *runWriter) close() runStats {
	w.keys.Close()
	return w.stats
}

// mergeLayers writes the sum of some layers as one.
func mergeLayers(ctx context.Context, dir *mapped.Dir, layers []*layer) (*layer, error) {
	sum := sumOf(layers, false)
	// The additions pass meets the surviving removals too, so their runs wait.
	var waiting [indexCount]*scratch.Buffer
	return createLayer(dir, func(side int, x index, w *mapped.Writer) (runStats, error) {
		if side == removed {
			waiting[x].Each(w.Append)
			return runStats{}, nil
		}
		waiting[x] = w.Buffer()
		additions, removals := newRunWriter(x, w.Append, w.Pool()), newRunWriter(x, waiting[x].Append, w.Pool())
		var m merger
		m.open(sum, x)
		lo, hi := run.Key{}, run.MaxKey()
		m.seek(&lo, &hi)
		for rows := 0; len(m.active) > 0; rows++ {
			if rows%cancelInterval == 0 && ctx.Err() != nil {
				return runStats{}, ctx.Err()
			}
			key, weight := m.pop()
			for ; weight > 0; weight-- {
				additions.add(key)
			}
			for ; weight < 0; weight++ {
				removals.add(key)
			}
		}
		removals.close()
		return additions.close(), nil
	})
}
