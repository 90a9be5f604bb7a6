package graph

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/onticdb/ontic/graph/internal/dict"
	"github.com/onticdb/ontic/graph/internal/mapped"
)

// A manifest describes a state that is wholly in files. It is stored as JSON.
type manifest struct {
	Segments   []string            `json:"segments"`
	Layers     []string            `json:"layers"`
	Retained   map[string][]string `json:"retained"`
	NextSerial uint64              `json:"nextSerial"`
	Loads      uint64              `json:"loads"`
	Removals   int                 `json:"removals"`
	Collected  termCollection      `json:"collected"`
}

// ManifestFiles returns the names of the files that a manifest needs.
func ManifestFiles(data []byte) ([]string, error) {
	m, err := parseManifest(data)
	return m.files(), err
}

func parseManifest(data []byte) (m manifest, err error) {
	if len(data) == 0 {
		return m, nil
	}
	if err := json.Unmarshal(data, &m); err != nil {
		return m, fmt.Errorf("the graph's manifest: %w", err)
	}
	for _, name := range m.files() {
		if name != filepath.Base(name) || name == "." || !filepath.IsLocal(name) {
			return m, fmt.Errorf("the graph's manifest names %q", name)
		}
	}
	return m, nil
}

func newManifest(st *state, collected termCollection) manifest {
	m := manifest{
		Retained: map[string][]string{}, NextSerial: st.terms.next, Loads: st.loads, Removals: st.removals, Collected: collected,
	}
	for _, segment := range st.terms.segments {
		m.Segments = append(m.Segments, segment.File().Name())
	}
	for _, l := range st.layers {
		m.Layers = append(m.Layers, l.file.Name())
	}
	for name, layers := range st.retained {
		m.Retained[name] = []string{}
		for _, l := range layers {
			m.Retained[name] = append(m.Retained[name], l.file.Name())
		}
	}
	return m
}

func (m *manifest) files() []string {
	names := slices.Concat(m.Segments, m.Layers)
	for _, retained := range m.Retained {
		names = append(names, retained...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// open returns the described state, with one reference to its file set.
func (m *manifest) open(dir *mapped.Dir) (st *state, err error) {
	files, layers := map[string]*mapped.File{}, map[string]*layer{}
	defer func() {
		for _, file := range files {
			if err != nil {
				file.Keep()
			}
			file.Release()
		}
	}()
	for _, name := range m.files() {
		file, err := dir.Open(name)
		if err != nil {
			return nil, err
		}
		files[name] = file
		if filepath.Ext(name) == layerExtension {
			if layers[name], err = openLayer(file); err != nil {
				return nil, err
			}
		}
	}
	st = newState()
	st.space = dir.Space()
	st.terms.next, st.loads, st.removals, st.retained = m.NextSerial, m.Loads, m.Removals, map[string][]*layer{}
	for _, name := range m.Segments {
		segment, err := dict.OpenSegment(files[name])
		if err != nil {
			return nil, err
		}
		st.terms.segments = append(st.terms.segments, segment)
	}
	for _, name := range m.Layers {
		st.layers = append(st.layers, signedLayer{layer: layers[name]})
	}
	for load, names := range m.Retained {
		st.retained[load] = []*layer{}
		for _, name := range names {
			st.retained[load] = append(st.retained[load], layers[name])
		}
	}
	st.files = newFileSet(st)
	return st, nil
}
