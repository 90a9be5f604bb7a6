package spill

import (
	"context"
	"encoding/binary"
	"math"
	"slices"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/schedule"
)

// Memory is the budget of the work that a [Sorter] is part of.
type Memory interface {
	// Allows reports whether a part of the work that holds some bytes may take more, or should spill.
	Allows(held, more int) bool
	// Share returns the bytes that one part may hold however little is left.
	Share() int
	Reserve(bytes int) error
	Release(bytes int)
	CreateFile() (*File, error)
}

const (
	// leastChunkBytes is about what sorts within a processor's cache. Chunks grow with the input, to keep the runs few.
	leastChunkBytes, mostChunkBytes = 8 << 20, 512 << 20
	// mostRecordBytes keeps the places in a chunk within 32 bits.
	mostRecordBytes = math.MaxInt32 - mostChunkBytes
)

// A Sorter is a stable sort of records by the bytes of their keys. It sorts a chunk of them at a time into a run,
// which stays in memory while the budget allows and otherwise goes to a file, and it merges the runs as they are
// read. So the disk changes little in the work that it does. Call Add, then Next until that is false, then Err and Close.
type Sorter struct {
	// Parallel lets it sort one chunk on an idle core while the next is filled.
	Parallel bool

	ctx    context.Context
	memory Memory
	held   int
	err    error

	filling, spare *chunk
	// sorting, unless nil, is closed once another goroutine has made a run of spare.
	sorting chan struct{}

	runs     []run
	runBytes int   // of all chunks so far
	file     *File // nil while the runs are in memory

	reading bool
	read    int
	merger  *merger // nil if there is only one chunk
	key     []byte
	value   []byte
}

// NewSorter returns an empty sorter, which gives up when ctx ends.
func NewSorter(ctx context.Context, memory Memory) *Sorter {
	return &Sorter{ctx: ctx, memory: memory, filling: new(chunk)}
}

// Add keeps a copy of a record.
func (s *Sorter) Add(key, value []byte) error {
	size := len(key) + binary.MaxVarintLen32 + len(value)
	if c := s.filling; len(c.entries) == cap(c.entries) || size > cap(c.data)-len(c.data) {
		if err := s.makeRoom(size); err != nil {
			return err
		}
	}
	s.filling.add(key, value)
	return nil
}

// makeRoom lets the chunk grow for a record, or begins the next.
func (s *Sorter) makeRoom(size int) error {
	if size > mostRecordBytes {
		return fault.New(fault.LimitExceeded, "a row of %d bytes is too large to sort", size)
	}
	c := s.filling
	data, entries := cap(c.data), cap(c.entries)
	if entries == 0 {
		entries = min(max(s.memory.Share()/(4*size), 2), 32)
		data = min(entries*size, 4<<10)
	} else if len(c.entries) == entries {
		entries *= 2
	}
	if len(c.data)+size > data {
		data = max(2*data, len(c.data)+size)
	}
	more := chunkBytes(data, entries) - c.size()
	isFull := c.size()+more > min(max(s.runBytes/16, leastChunkBytes), mostChunkBytes)
	if len(c.entries) > 0 && (isFull || !s.memory.Allows(c.size(), more)) {
		if err := s.endChunk(); err != nil {
			return err
		}
		return s.makeRoom(size)
	}
	if err := s.reserve(more); err != nil {
		return err
	}
	c.data, c.entries = withCapacity(c.data, data), withCapacity(c.entries, entries)
	return nil
}

func withCapacity[T any](items []T, capacity int) []T {
	if cap(items) == capacity {
		return items
	}
	return append(make([]T, 0, capacity), items...)
}

func (s *Sorter) reserve(bytes int) error {
	s.held += bytes
	return s.memory.Reserve(bytes)
}

func (s *Sorter) release(bytes int) {
	s.held -= bytes
	s.memory.Release(bytes)
}

// endChunk has a run made of the chunk that was being filled.
func (s *Sorter) endChunk() error {
	full := s.filling
	s.runBytes += len(full.data)
	select {
	case <-s.sorting:
		if err := s.collect(); err != nil {
			return err
		}
	default:
	}
	if s.sorting == nil && s.Parallel && schedule.IdleSlots(s.ctx) > 0 && (s.spare != nil || s.memory.Allows(s.held, full.size())) {
		if s.spare == nil {
			s.spare = new(chunk)
		}
		s.filling, s.spare, s.sorting = s.spare, full, make(chan struct{})
		// It touches nothing but its chunk, so nobody need wait for it after an error.
		go func(ctx context.Context, done chan<- struct{}) {
			defer close(done)
			ctx, end := schedule.Fork(ctx)
			defer end()
			full.toRun(ctx)
		}(s.ctx, s.sorting)
		return nil
	}
	full.toRun(s.ctx)
	if err := s.collect(); err != nil {
		return err
	}
	return s.keep(full)
}

// collect waits for the run that another goroutine is making, if there is one.
func (s *Sorter) collect() error {
	if s.sorting == nil {
		return nil
	}
	select {
	case <-s.sorting:
	default:
		schedule.Pause(s.ctx)
		<-s.sorting
	}
	s.sorting = nil
	if err := schedule.Yield(s.ctx); err != nil {
		return err
	}
	return s.keep(s.spare)
}

// keep adds a chunk's run to the others. Once one does not fit they all go to disk, which leaves the memory
// to the chunks and the merge.
func (s *Sorter) keep(c *chunk) (err error) {
	if c.err != nil {
		return c.err
	}
	added := run{data: c.run.data, longest: c.run.longest}
	if s.file == nil && s.memory.Allows(s.held, len(added.data)) {
		added.data = slices.Clone(added.data)
		s.runs = append(s.runs, added)
		return s.reserve(len(added.data))
	}
	if s.file == nil {
		if s.file, err = s.memory.CreateFile(); err != nil {
			return err
		}
		for i := range s.runs {
			s.release(len(s.runs[i].data))
			if err := s.write(&s.runs[i]); err != nil {
				return err
			}
		}
	}
	s.runs = append(s.runs, added)
	return s.write(&s.runs[len(s.runs)-1])
}

// write moves a run from memory to the end of the file.
func (s *Sorter) write(r *run) error {
	r.from = s.file.Size()
	if _, err := s.file.Write(r.data); err != nil {
		return err
	}
	r.data, r.to = nil, s.file.Size()
	return schedule.Yield(s.ctx)
}

// Next moves to the next record in order, and reports whether there is one.
func (s *Sorter) Next() bool {
	if !s.reading {
		s.reading, s.err = true, s.startReading()
	}
	if s.read++; s.err == nil && s.read%entriesPerYield == 0 {
		s.err = schedule.Yield(s.ctx)
	}
	switch c := s.filling; {
	case s.err != nil:
		return false
	case s.merger != nil:
		var found bool
		found, s.err = s.merger.next()
		s.key, s.value = s.merger.current().key, s.merger.current().value
		return found
	case s.read > len(c.entries):
		return false
	default:
		s.key, s.value = c.key(c.entries[s.read-1]), c.value(c.entries[s.read-1])
		return true
	}
}

// Key returns the key of the current record, which is valid until the next call of Next.
func (s *Sorter) Key() []byte { return s.key }

// Value is Key for the value.
func (s *Sorter) Value() []byte { return s.value }

// Err returns the error that made Next false, if any.
func (s *Sorter) Err() error { return s.err }

// Close gives back the sorter's memory and its file. A nil Sorter has neither.
func (s *Sorter) Close() {
	if s == nil {
		return
	}
	s.release(s.held)
	s.file.Discard()
	*s = Sorter{memory: s.memory}
}

func (s *Sorter) startReading() error {
	if len(s.runs) == 0 && s.sorting == nil {
		s.filling.sort(s.ctx)
		return s.filling.err
	}
	s.Parallel = false
	if err := s.endChunk(); err != nil {
		return err
	}
	for _, c := range [...]*chunk{s.filling, s.spare} {
		if c != nil {
			s.release(c.size())
		}
	}
	s.filling, s.spare = nil, nil
	for {
		merger, count, bytes := s.openMerger(s.runs)
		if count == len(s.runs) {
			s.merger = merger
			return s.reserve(bytes)
		}
		if err := s.mergePass(); err != nil {
			return err
		}
	}
}

// openMerger returns a merger of as many of the first runs as there is memory for, and of at least two.
func (s *Sorter) openMerger(runs []run) (_ *merger, count, bytes int) {
	const readerBytes, leastBufferBytes = 256, 4 << 10
	m, buffer := new(merger), min(max(s.memory.Share()/len(runs), leastBufferBytes), writeBytes)
	for _, r := range runs {
		size := int(min(int64(buffer), r.to-r.from))
		more := readerBytes + size + 2*r.longest
		if s.file != nil && len(m.readers) >= 2 && !s.memory.Allows(0, bytes+more) {
			break
		}
		m.readers = append(m.readers, runReader{unread: r.data, file: s.file, from: r.from, to: r.to, buffer: make([]byte, size)})
		bytes += more
	}
	return m, len(m.readers), bytes
}

// mergePass makes the runs fewer, in a new file.
func (s *Sorter) mergePass() (err error) {
	from, runs := s.file, s.runs
	to, err := s.memory.CreateFile()
	if err != nil {
		return err
	}
	defer func() {
		from.Discard()
		s.file = to
	}()
	for s.runs = nil; len(runs) > 0; {
		m, count, bytes := s.openMerger(runs)
		if err := s.reserve(bytes); err != nil {
			return err
		}
		merged, err := s.mergeInto(to, m)
		if err != nil {
			return err
		}
		s.release(bytes)
		s.runs, runs = append(s.runs, merged), runs[count:]
	}
	return nil
}

func (s *Sorter) mergeInto(file *File, m *merger) (run, error) {
	var w runWriter
	from := file.Size()
	for {
		found, err := m.next()
		if found {
			w.add(m.current().key, m.shared(), m.current().value)
			if len(w.data) < writeBytes {
				continue
			}
		}
		if err == nil {
			_, err = file.Write(w.data)
		}
		if err == nil {
			err = schedule.Yield(s.ctx)
		}
		if !found || err != nil {
			return run{from: from, to: file.Size(), longest: w.longest}, err
		}
		w.data = w.data[:0]
	}
}
