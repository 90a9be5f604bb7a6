package spill

import (
	"maps"
	"slices"
	"sync"
)

// Files are those of one piece of work, which can all be closed at its end wherever it has stopped. The zero
// Files is ready to use, and safe for concurrent use.
type Files struct {
	mu   sync.Mutex
	open map[*File]struct{}
}

// Create is [Space.Create] for a file that Close will close, unless that has been done before.
func (f *Files) Create(space *Space) (*File, error) {
	file, err := space.Create()
	if err != nil {
		return nil, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.open == nil {
		f.open = map[*File]struct{}{}
	}
	f.open[file], file.owner = struct{}{}, f
	return file, nil
}

// Len returns the number of files that are open.
func (f *Files) Len() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.open)
}

// Close closes the files that are open. Nobody may be using them.
func (f *Files) Close() {
	if f.Len() == 0 {
		return
	}
	for _, file := range slices.Collect(maps.Keys(f.open)) {
		file.Discard()
	}
}

func (f *Files) forget(file *File) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.open, file)
}
