package report

import (
	"encoding/binary"
	"hash/maphash"
	"slices"

	"github.com/onticdb/ontic/memory/scratch"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/propertypath"
)

// Locator remembers where triples were read, in 16 bytes each, so that results can be given their
// Source without reading the files again. Past a million triples, those go to a temporary file.
type Locator struct {
	seed    maphash.Seed
	pool    *scratch.Pool
	triples *scratch.Buffer // of the three parts of a fingerprint, and the line
	count   int
	files   []locatedFile
}

type locatedFile struct {
	name  string
	first int // of its triples
}

const placedTripleSize, heldTriples = 16, 1 << 20

// A fingerprint's predicate and object are short because they only tell apart the triples of one
// subject. Zero is a wildcard.
type fingerprint struct {
	subject           uint64
	predicate, object uint16
}

// NewLocator returns an empty Locator.
func NewLocator() *Locator {
	pool := scratch.NewPool(nil)
	return &Locator{seed: maphash.MakeSeed(), pool: pool, triples: pool.Buffer(heldTriples * placedTripleSize)}
}

// Open starts the file that the following triples are in.
func (l *Locator) Open(file string) { l.files = append(l.files, locatedFile{file, l.count}) }

// Add records the line of a triple, which may be borrowed.
func (l *Locator) Add(q rdf.Quad, line int) {
	var record [placedTripleSize]byte
	f := l.fingerprint(q.S, q.P, q.O)
	binary.LittleEndian.PutUint64(record[:], f.subject)
	binary.LittleEndian.PutUint64(record[8:], uint64(f.predicate)|uint64(f.object)<<16|uint64(line)<<32)
	l.triples.Append(record[:])
	l.count++
}

func (l *Locator) fingerprint(s, p, o rdf.Term) fingerprint {
	short := func(t rdf.Term) uint16 {
		if t.IsZero() {
			return 0
		}
		return max(1, uint16(maphash.String(l.seed, t.Key())))
	}
	return fingerprint{maphash.String(l.seed, s.Key()), short(p), short(o)}
}

// widenings returns the fingerprint, then without its object, then with its subject alone.
func (f fingerprint) widenings() [3]fingerprint {
	return [...]fingerprint{f, {f.subject, f.predicate, 0}, {f.subject, 0, 0}}
}

// Locate sets the Source of each result and cause: the place of the offending triple, or else of
// the first triple with the focus node and the path, or else of the first about the focus node.
func (l *Locator) Locate(r *Report) error {
	if len(r.Results) == 0 {
		return nil
	}
	subjects := map[uint64]bool{}
	eachResult(r.Results, func(result *Result) { subjects[l.fingerprintOf(result).subject] = true })
	places := map[fingerprint]Source{}
	position, files := -1, l.files
	l.triples.Each(func(records []byte) {
		for ; len(records) > 0; records = records[placedTripleSize:] {
			position++
			subject, rest := binary.LittleEndian.Uint64(records), binary.LittleEndian.Uint64(records[8:])
			if !subjects[subject] {
				continue
			}
			for len(files) > 1 && files[1].first <= position {
				files = files[1:]
			}
			for _, key := range (fingerprint{subject, uint16(rest), uint16(rest >> 16)}).widenings() {
				if _, known := places[key]; !known {
					places[key] = Source{files[0].name, int(rest >> 32)}
				}
			}
		}
	})
	eachResult(r.Results, func(result *Result) {
		keys := l.fingerprintOf(result).widenings()
		if i := slices.IndexFunc(keys[:], func(key fingerprint) bool { return places[key].File != "" }); i >= 0 {
			result.Source = places[keys[i]]
		}
	})
	return l.pool.Err()
}

func (l *Locator) fingerprintOf(r *Result) fingerprint {
	if r.Path == nil || r.Path.Operator != propertypath.Predicate {
		return l.fingerprint(r.Focus, rdf.Term{}, rdf.Term{})
	}
	return l.fingerprint(r.Focus, rdf.IRI(r.Path.IRI), r.Value)
}

// eachResult visits results and their causes.
func eachResult(results []Result, visit func(*Result)) {
	for i := range results {
		visit(&results[i])
		eachResult(results[i].Causes, visit)
	}
}
