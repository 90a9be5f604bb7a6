package search

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/vellum"
	"github.com/blevesearch/vellum/levenshtein"

	"github.com/onticdb/ontic/internal/fault"
)

// The limits of a query's text.
const (
	MaxTextBytes = 2000
	MaxWords     = 64
)

// The lengths, in letters, from which a word is matched loosely.
const (
	prefixFrom   = 3
	oneTypoFrom  = 4
	twoTyposFrom = 8
	// Longer words are codes, and their automata are large.
	typosUpTo = 24
)

// What an inexact match is worth. All are below minFit, so an exact word always counts for more.
const (
	oneTypoQuality  = 0.7
	prefixQuality   = 0.6
	twoTyposQuality = 0.5
)

// The tables for one and two edits, of which a swap of neighbours is one.
var typoTables = [...]func() (*levenshtein.LevenshteinAutomatonBuilder, error){1: typoTable(1), 2: typoTable(2)}

func typoTable(edits uint8) func() (*levenshtein.LevenshteinAutomatonBuilder, error) {
	return sync.OnceValues(func() (*levenshtein.LevenshteinAutomatonBuilder, error) {
		return levenshtein.NewLevenshteinAutomatonBuilder(edits, true)
	})
}

// A queryWord is a word of a query, and says which words of the data match it.
type queryWord struct {
	text     string
	isCode   bool // it has a digit
	isPrefix bool
	typos    *levenshtein.DFA // nil: none
}

// parseQuery returns the distinct words of a text, and the number of all of them.
func parseQuery(text string) (words []queryWord, length int, err error) {
	if len(text) > MaxTextBytes {
		return nil, 0, fault.New(fault.LimitExceeded, "the text to search for may be at most %d bytes long", MaxTextBytes)
	}
	var texts []string
	length = eachWord(text, func(word string, fragment bool) {
		if !fragment && !slices.Contains(texts, word) {
			texts = append(texts, word)
		}
	})
	if len(texts) > MaxWords {
		return nil, 0, fault.New(fault.LimitExceeded, "the text to search for may have at most %d different words", MaxWords)
	}
	words = make([]queryWord, len(texts))
	for i, text := range texts {
		if words[i], err = newQueryWord(text); err != nil {
			return nil, 0, fmt.Errorf("preparing to search for %q: %w", text, err)
		}
	}
	return words, length, nil
}

// newQueryWord matches a word with a digit only exactly: order 4822 is no misspelling of order 4821.
func newQueryWord(text string) (queryWord, error) {
	w, letters := queryWord{text: text}, utf8.RuneCountInString(text)
	if w.isCode = strings.ContainsFunc(text, unicode.IsNumber); w.isCode {
		return w, nil
	}
	if w.isPrefix = letters >= prefixFrom; letters < oneTypoFrom || letters > typosUpTo {
		return w, nil
	}
	edits := uint8(1)
	if letters >= twoTyposFrom {
		edits = 2
	}
	table, err := typoTables[edits]()
	if err == nil {
		w.typos, err = table.BuildDfa(text, edits)
	}
	return w, err
}

// quality says how well a word of the data matches, from 0 to 1.
func (w *queryWord) quality(word string) (quality float64) {
	if word == w.text {
		return 1
	}
	if w.isPrefix && strings.HasPrefix(word, w.text) {
		quality = prefixQuality
	}
	if w.typos == nil {
		return quality
	}
	switch near, edits := w.typos.MatchAndDistance(word); {
	case !near:
		return quality
	case edits == 1:
		return oneTypoQuality
	default:
		return max(quality, twoTyposQuality)
	}
}

// A variant is a word of one index that matches a query's word.
type variant struct {
	index   *textIndex
	word    uint64
	quality float64
}

// appendVariants appends all that an index has. A limit on their number would let words that the
// caller may not see crowd out those that it may.
func (w *queryWord) appendVariants(variants []variant, index *textIndex) ([]variant, error) {
	// Every word that begins with the text sorts before this, since UTF-8 has no such byte.
	from, to := []byte(w.text), []byte(w.text+"\xff")
	if !w.isPrefix {
		to[len(to)-1] = 0
	}
	words, err := index.words.Iterator(from, to)
	for ; err == nil; err = words.Next() {
		word, number := words.Current()
		variants = append(variants, variant{index, number, w.quality(string(word))})
	}
	if w.typos != nil && errors.Is(err, vellum.ErrIteratorDone) {
		for words, err = index.words.Search(w.typos, nil, nil); err == nil; err = words.Next() {
			if word, number := words.Current(); !strings.HasPrefix(string(word), w.text) {
				variants = append(variants, variant{index, number, w.quality(string(word))})
			}
		}
	}
	if errors.Is(err, vellum.ErrIteratorDone) {
		return variants, nil
	}
	return nil, fmt.Errorf("reading a text index: %w", err)
}
