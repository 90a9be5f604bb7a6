package search

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/blevesearch/vellum"

	"github.com/onticdb/ontic/graph"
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
	lock chan struct{}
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
		return &textIndexer{lock: make(chan struct{}, 1), numbers: map[string]uint32{}}
	})
	select {
	case x.lock <- struct{}{}:
		defer func() { <-x.lock }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if x.done != nil {
		return x.done, nil
	}
	if err := x.read(ctx, block); err != nil {
		return nil, err
	}
	err := x.finish()
	return x.done, err
}

func (x *textIndexer) read(ctx context.Context, block graph.TermBlock) error {
	var key []byte
	for x.position < block.Len() {
		var id graph.ID
		key, id = block.AppendKey(key[:0], x.position)
		if length := eachWord(textOf(rdf.Borrow(key)), x.addWord); length > 0 {
			x.partial.ids, x.partial.lengths = append(x.partial.ids, id), append(x.partial.lengths, uint32(length))
			x.ends = append(x.ends, len(x.occurrences))
		}
		if x.position++; x.position%cancelInterval == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return nil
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
