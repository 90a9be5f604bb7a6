package report

import (
	"hash/maphash"
	"slices"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/propertypath"
)

// Locator remembers where triples were read, in 16 bytes each, so that results can be given their
// Source without reading the files again.
type Locator struct {
	seed    maphash.Seed
	files   []string
	triples [][][]placedTriple // by file, in chunks that never have to be copied
}

type placedTriple struct {
	fingerprint
	line uint32
}

// A fingerprint's predicate and object are short because they only tell apart the triples of one
// subject. Zero is a wildcard.
type fingerprint struct {
	subject           uint64
	predicate, object uint16
}

const triplesPerChunk = 1 << 14

// NewLocator returns an empty Locator.
func NewLocator() *Locator { return &Locator{seed: maphash.MakeSeed()} }

// Open starts the file that the following triples are in.
func (l *Locator) Open(file string) {
	l.files, l.triples = append(l.files, file), append(l.triples, nil)
}

// Add records the line of a triple, which may be borrowed.
func (l *Locator) Add(q rdf.Quad, line int) {
	chunks := &l.triples[len(l.triples)-1]
	if n := len(*chunks); n == 0 {
		*chunks = append(*chunks, nil)
	} else if len((*chunks)[n-1]) == triplesPerChunk {
		*chunks = append(*chunks, make([]placedTriple, 0, triplesPerChunk))
	}
	last := &(*chunks)[len(*chunks)-1]
	*last = append(*last, placedTriple{l.fingerprint(q.S, q.P, q.O), uint32(line)})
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
func (l *Locator) Locate(r *Report) {
	subjects := map[uint64]bool{}
	eachResult(r.Results, func(result *Result) { subjects[l.fingerprintOf(result).subject] = true })
	places := map[fingerprint]Source{}
	for i, chunks := range l.triples {
		for _, chunk := range chunks {
			for _, t := range chunk {
				if !subjects[t.subject] {
					continue
				}
				for _, key := range t.widenings() {
					if _, known := places[key]; !known {
						places[key] = Source{l.files[i], int(t.line)}
					}
				}
			}
		}
	}
	eachResult(r.Results, func(result *Result) {
		keys := l.fingerprintOf(result).widenings()
		if i := slices.IndexFunc(keys[:], func(key fingerprint) bool { return places[key].File != "" }); i >= 0 {
			result.Source = places[keys[i]]
		}
	})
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
