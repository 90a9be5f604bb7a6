package main

import (
	"cmp"

	"github.com/onticdb/ontic/graph"
)

// snapshot reads the sources into memory, indexed as a server would hold them.
func (in *input) snapshot(sources []source) (*graph.Snapshot, error) {
	p := in.startProgress("Reading", sources)
	defer p.stop()
	load := graph.NewLoad(nil)
	err := in.visit(sources, p, load.Add)
	if err = cmp.Or(err, load.Close()); err != nil {
		return nil, err
	}
	return load.Snapshot(), nil
}
