package slab

import (
	"cmp"
	"sync"
	"unsafe"

	"github.com/onticdb/ontic/memory/spill"
)

const (
	// A table of ownFileBytes has a file to itself, so that freeing it frees the disk. Smaller ones share regions.
	ownFileBytes     = 16 << 20
	leastRegionBytes = 64 << 10
)

// A Pool gives out memory without pointers: from the heap up to a limit, and past it from mapped temporary files, of
// which the system keeps as much in memory as it has room for. Nothing that it gave may be read after Close. A nil Pool
// has only the heap. It is safe for concurrent use.
type Pool struct {
	space *spill.Space
	limit int64

	mu           sync.Mutex
	held, mapped int64
	// tables has those that can be freed, with their files, or nil for one on the heap.
	tables map[unsafe.Pointer]*spill.File
	files  spill.Files
	// region is what is left of the last shared one.
	region []byte
	err    error
}

// NewPool returns a pool that takes at most limit bytes of the heap. The caller closes it.
func NewPool(space *spill.Space, limit int64) *Pool {
	return &Pool{space: space, limit: limit, tables: map[unsafe.Pointer]*spill.File{}}
}

// Held returns the bytes that the pool has of the heap.
func (p *Pool) Held() int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.held
}

// HasFiles reports whether any memory is mapped, so that what must outlive the pool has to be copied.
func (p *Pool) HasFiles() bool { return p.files.Len() > 0 }

// Err returns the first failure to make a file. A [List] or an [Arena] goes on in the heap after that, so its owner must
// ask now and then.
func (p *Pool) Err() error {
	if p == nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.err
}

// Close deletes the files.
func (p *Pool) Close() {
	p.files.Close()
	p.tables, p.region = nil, nil
}

// Make is [NewTable] from a pool, for a type without pointers.
func Make[T any](p *Pool, length int) ([]T, error) {
	if p == nil || length == 0 {
		return NewTable[T](length), nil
	}
	var item T
	size := length * int(unsafe.Sizeof(item))
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.held+int64(size) <= p.limit {
		table := NewTable[T](length)
		p.held, p.tables[unsafe.Pointer(&table[0])] = p.held+int64(size), nil
		return table, nil
	}
	data, err := p.mapLocked(size)
	p.err = cmp.Or(p.err, err)
	return spill.Words[T](data), err
}

// Free gives back a table of [Make] early. It may have been shortened.
func Free[T any](p *Pool, table []T) {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	start := unsafe.Pointer(unsafe.SliceData(table))
	file, known := p.tables[start]
	if known && file == nil {
		p.held -= int64(len(spill.Bytes(table[:cap(table)])))
	}
	file.Discard()
	delete(p.tables, start)
}

// newBlock returns an empty slice with room for so many items, even if the pool has failed.
func newBlock[T any](p *Pool, capacity int) []T {
	block, err := Make[T](p, capacity)
	if err != nil {
		return make([]T, 0, capacity)
	}
	return block[:0]
}

func (p *Pool) mapLocked(size int) (data []byte, err error) {
	if size >= ownFileBytes {
		file, data, err := p.allocateLocked(size)
		if err == nil {
			p.tables[unsafe.Pointer(&data[0])] = file
		}
		return data, err
	}
	aligned := (size + 7) &^ 7
	if aligned > len(p.region) {
		// Regions grow with the pool, which keeps its files few.
		if _, p.region, err = p.allocateLocked(max(aligned, leastRegionBytes, int(p.mapped/16))); err != nil {
			return nil, err
		}
	}
	data, p.region = p.region[:size], p.region[aligned:]
	return data, nil
}

func (p *Pool) allocateLocked(size int) (*spill.File, []byte, error) {
	if p.err != nil {
		return nil, nil, p.err
	}
	file, err := p.files.Create(p.space)
	if err != nil {
		return nil, nil, err
	}
	data, err := file.Allocate(size)
	if err != nil {
		file.Discard()
		return nil, nil, err
	}
	p.mapped += int64(size)
	return file, data, nil
}
