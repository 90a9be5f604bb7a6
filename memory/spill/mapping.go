package spill

import "github.com/edsrzf/mmap-go"

// Map maps what has been written, for reading. The caller unmaps that before it closes the file.
func (f *File) Map() (mmap.MMap, error) {
	data, err := mmap.MapRegion(f.file, int(f.Size()), mmap.RDONLY, 0, 0)
	if err != nil {
		return nil, diskError(err)
	}
	return data, nil
}
