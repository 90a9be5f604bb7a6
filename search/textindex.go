package search

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/blevesearch/vellum"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/schedule"
	"github.com/onticdb/ontic/rdf"
)

// A textIndex finds the texts of one block of terms by their words.
type textIndex struct {
	// words numbers the words. The postings of word n are from starts[n] up to starts[n+1].
	words  *vellum.FST
	starts []uint32
	// postings are numbers of texts, ascending for each word, and repeated as often as the word is.
	postings []uint32
	// ids and lengths are by text. A length is in words.
	ids     []graph.ID
	lengths []uint32
}

// A textIndexer builds an index in as many searches as that takes, so a deadline wastes no work.
type textIndexer struct {
	mu   sync.Mutex
	done *textIndex

	position    int
	numbers     map[string]uint32
	occurrences []uint32 // the words of each text in turn
	ends        []int    // by text, in occurrences
	partial     textIndex
}

type textIndexKey struct{}

func textIndexOf(ctx context.Context, block graph.TermBlock) (*textIndex, error) {
	x := graph.Derived(block, textIndexKey{}, func() *textIndexer {
		return &textIndexer{numbers: map[string]uint32{}}
	})
	for {
		if index, err := x.advance(block); index != nil || err != nil {
			return index, err
		}
		if err := schedule.Yield(ctx); err != nil {
			return nil, err
		}
	}
}

// advance indexes some more of the block, and returns the index once it is whole. Every search that
// needs the index helps to build it, so none waits for another's turn.
func (x *textIndexer) advance(block graph.TermBlock) (_ *textIndex, err error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.done != nil {
		return x.done, nil
	}
	x.read(block, min(x.position+cancelInterval, block.Len()))
	if x.position == block.Len() {
		err = x.finish()
	}
	return x.done, err
}

func (x *textIndexer) read(block graph.TermBlock, end int) {
	var key []byte
	for ; x.position < end; x.position++ {
		var id graph.ID
		key, id = block.AppendKey(key[:0], x.position)
		if length := eachWord(textOf(rdf.Borrow(key)), x.addWord); length > 0 {
			x.partial.ids, x.partial.lengths = append(x.partial.ids, id), append(x.partial.lengths, uint32(length))
			x.ends = append(x.ends, len(x.occurrences))
		}
	}
}

func (x *textIndexer) addWord(word string, _ bool) {
	number, known := x.numbers[word]
	if !known {
		number = uint32(len(x.numbers))
		x.numbers[strings.Clone(word)] = number
	}
	x.occurrences = append(x.occurrences, number)
}

// finish sorts the occurrences by word, by counting, and frees what only the building needed.
func (x *textIndexer) finish() (err error) {
	index := &x.partial
	if index.words, err = compileWords(x.numbers); err != nil {
		return fmt.Errorf("building a text index: %w", err)
	}
	index.starts, index.postings = make([]uint32, len(x.numbers)+1), make([]uint32, len(x.occurrences))
	for _, word := range x.occurrences {
		index.starts[word+1]++
	}
	for word := range len(x.numbers) {
		index.starts[word+1] += index.starts[word]
	}
	next, start := slices.Clone(index.starts), 0
	for text, end := range x.ends {
		for _, word := range x.occurrences[start:end] {
			index.postings[next[word]] = uint32(text)
			next[word]++
		}
		start = end
	}
	x.done, x.numbers, x.occurrences, x.ends = index, nil, nil, nil
	return nil
}

func compileWords(numbers map[string]uint32) (*vellum.FST, error) {
	const maxRegistry = 10_000 // vellum's default, which is too much to allocate for a few words
	var encoded bytes.Buffer
	builder, err := vellum.New(&encoded, &vellum.BuilderOpts{Encoder: 1, RegistryTableSize: min(len(numbers)+1, maxRegistry), RegistryMRUSize: 2})
	if err != nil {
		return nil, err
	}
	for _, word := range slices.Sorted(maps.Keys(numbers)) {
		if err := builder.Insert([]byte(word), uint64(numbers[word])); err != nil {
			return nil, err
		}
	}
	if err := builder.Close(); err != nil {
		return nil, err
	}
	return vellum.Load(bytes.Clone(encoded.Bytes()))
}

// eachText visits the texts that hold a word, with the number of times, until visit returns false.
func (x *textIndex) eachText(word uint64, visit func(id graph.ID, repeats, length int) bool) bool {
	for postings := x.postings[x.starts[word]:x.starts[word+1]]; len(postings) > 0; {
		text, repeats := postings[0], 1
		for repeats < len(postings) && postings[repeats] == text {
			repeats++
		}
		if !visit(x.ids[text], repeats, int(x.lengths[text])) {
			return false
		}
		postings = postings[repeats:]
	}
	return true
}
