package sources

import (
	"cmp"
	"context"
	"slices"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/schedule"
	"github.com/onticdb/ontic/internal/slab"
	"github.com/onticdb/ontic/rdf"
)

const (
	subjectsPerPage = 128
	// pageBytesPerCommit keeps the pages of one transaction within one entry of the log.
	pageBytesPerCommit = 1 << 20
)

// A firstSync is a large one of a source from which the dataset has taken nothing. Every row is then added, so
// a subject is compared, and gets its [change], only if the dataset knows it or a row of it may be held back.
type firstSync struct {
	comparer
	// compared has 1 more than the place in made of each subject of the output, or 0.
	compared []int32
	made     []*change
	// byPage has the subjects in order of their pages, and pageEnds where each page ends in that. They are nil until
	// the pages are first staged.
	byPage, pageEnds []int32
	// links has the leading half of the hash of each link's object, and the link's fragment, in order. It is
	// nil until a row is held.
	links []uint64
}

func (p *plan) beginFirst() error {
	subjects := int(p.output.subjects.Len())
	compared, err := slab.Make[int32](p.output.pool, subjects)
	p.first = &firstSync{comparer: comparer{rowReader: rowReader{output: p.output}}, compared: compared}
	p.next.Pages = subjects/subjectsPerPage + 1
	return err
}

// isPartlyCompared reports whether the plan adds subjects that it has no changes for.
func (p *plan) isPartlyCompared() bool {
	return p.first != nil && len(p.changes) < len(p.first.compared)
}

// changeAt returns that of a subject of the output, or with noPlace nil.
func (p *plan) changeAt(place int32) *change {
	if place == noPlace {
		return nil
	}
	f := p.first
	if f.compared[place] == 0 {
		c := f.compare(p.output.subjectAt(place), place, subjectRecord{}, &p.stored)
		f.made, p.changes = append(f.made, c), append(p.changes, c)
		f.compared[place] = int32(len(f.made))
		if p.related != nil {
			p.related.add(p.output, c)
		}
	}
	return f.made[f.compared[place]-1]
}

// compareKnown returns the changes of at least those subjects that some data says anything of.
func (p *plan) compareKnown(data *graph.Snapshot) []*change {
	// Finding a quad's subject in the output costs as much as looking for several subjects in the data.
	const subjectsPerQuad = 16
	if data.Size() < len(p.first.compared)/subjectsPerQuad {
		for q := range data.All() {
			p.changeOf(data.Term(q.S))
		}
		return p.changes
	}
	for place := range p.output.subjects.Len() {
		if _, known := data.Lookup(p.output.subjectAt(place)); known {
			p.changeAt(place)
		}
	}
	return p.changes
}

// compareLinking makes the changes of the subjects that link to a node.
func (p *plan) compareLinking(node rdf.Term) {
	if !p.isPartlyCompared() {
		return
	}
	p.first.indexLinks()
	hash := p.output.hashOf(node)
	at, _ := slices.BinarySearch(p.first.links, hash<<32)
	for ; at < len(p.first.links) && p.first.links[at]>>32 == hash; at++ {
		p.changeAt(p.output.fragments.At(int32(p.first.links[at])).subject)
	}
}

// indexLinks leaves the index empty if the pool fails, which ends the sync before its commit.
func (f *firstSync) indexLinks() {
	if f.links != nil {
		return
	}
	count := 0
	f.eachLink(func(rdf.Term, int32) { count++ })
	f.links = []uint64{}
	if links, err := slab.Make[uint64](f.pool, count); err == nil {
		f.links = links[:0]
		f.eachLink(func(object rdf.Term, at int32) { f.links = append(f.links, f.hashOf(object)<<32|uint64(at)) })
		slices.Sort(f.links)
	}
}

func (f *firstSync) eachLink(visit func(object rdf.Term, fragment int32)) {
	for at := range f.fragments.Len() {
		for q := range f.quadsAt(f.fragments.At(at)) {
			if isLink(q) {
				visit(q.O, at)
			}
		}
	}
}

// compareSiblings makes the changes of the subjects that come from the same row as one.
func (p *plan) compareSiblings(r *row) {
	fragments := &p.output.fragments
	for at := r.number; p.isPartlyCompared() && at != severalRows && at < fragments.Len() && fragments.At(at).number == r.number; at++ {
		p.changeAt(fragments.At(at).subject)
	}
}

// allPending returns the changes that are not wholly held back, in order, with none left to be compared.
func (p *plan) allPending(ctx context.Context) ([]*change, error) {
	if p.first == nil {
		return pendingOf(p.changes), nil
	}
	task := schedule.From(ctx)
	for place := range p.output.subjects.Len() {
		p.changeAt(place)
		if place%rowsPerClaim != 0 {
			continue
		}
		if err := cmp.Or(task.Yield(ctx), p.claim(p.output.bytes()+p.first.bytes)); err != nil {
			return nil, err
		}
	}
	p.sortChanges()
	return pendingOf(p.changes), nil
}

func (p *plan) eachUncompared(ctx context.Context, visit func(rdf.Quad) error) error {
	task := schedule.From(ctx)
	for at := range p.output.fragments.Len() {
		f := p.output.fragments.At(at)
		if p.first.compared[f.subject] != 0 {
			continue
		}
		var err error
		if at%rowsPerClaim == 0 {
			err = task.Yield(ctx)
		}
		for q := range p.output.quadsAt(f) {
			err = cmp.Or(err, visit(q))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// stagePages writes them all the first time, and then those with a row that has been held back since.
func (p *plan) stagePages(ctx context.Context) error {
	f, task := p.first, schedule.From(ctx)
	isNew, isDue := f.byPage == nil, map[int]bool{}
	if isNew {
		if err := f.sortByPage(p.next.Pages); err != nil {
			return err
		}
	}
	for _, c := range f.made {
		if !c.written && c.hasRow(isHeld) {
			isDue[pageOf(c.subject, p.next.Pages)], c.written = true, true
		}
	}
	reader, bytes := rowReader{output: p.output}, 0
	var records []stagedRecord
	var current page
	var entries []byte
	var start int32
	for number, end := range f.pageEnds {
		subjects := f.byPage[start:end]
		start = end
		if !isNew && !isDue[number] {
			continue
		}
		current = current[:0]
		p.output.prefetch(subjects)
		for _, place := range subjects {
			rows := reader.rowsOf(place)
			if made := f.compared[place]; made != 0 {
				rows = f.made[made-1].rows
			}
			if entries = encode(entries[:0], rows, (*row).stands); len(entries) > 0 {
				current = current.with(p.output.subjectAt(place), entries)
			}
		}
		records = append(records, stagedRecord{p.keys.page(number), current.encode()})
		err := task.Yield(ctx)
		if bytes += len(records[len(records)-1].value); err == nil && bytes >= pageBytesPerCommit {
			records, bytes, err = nil, 0, p.putStaged(ctx, records)
		}
		if err != nil {
			return err
		}
	}
	return p.putStaged(ctx, records)
}

// sortByPage sorts the subjects by counting.
func (f *firstSync) sortByPage(pages int) error {
	byPage, err := slab.Make[int32](f.pool, int(f.subjects.Len()))
	if err != nil {
		return err
	}
	ends, err := slab.Make[int32](f.pool, pages)
	if err != nil {
		return err
	}
	for place := range f.subjects.Len() {
		ends[pageOf(f.subjectAt(place), pages)]++
	}
	var start int32
	for number, count := range ends {
		ends[number], start = start, start+count
	}
	for place := range f.subjects.Len() {
		end := &ends[pageOf(f.subjectAt(place), pages)]
		byPage[*end] = place
		*end++
	}
	f.byPage, f.pageEnds = byPage, ends
	return nil
}

// dropStrayPages deletes those of a first sync that failed.
func (p *plan) dropStrayPages(ctx context.Context) error {
	var stray []stagedRecord
	err := p.dataset.Inspect(dataset.WithFreshness(ctx, dataset.Freshness{Local: true}), func(tx *dataset.Tx) error {
		return tx.Scan(p.keys.pages(), func(key string, _ []byte) error {
			stray = append(stray, stagedRecord{key: key})
			return nil
		})
	})
	for batch := range slices.Chunk(stray, recordsPerCommit) {
		if err == nil {
			err = p.putStaged(ctx, batch)
		}
	}
	return err
}
