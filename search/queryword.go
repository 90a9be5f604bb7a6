package search

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/blevesearch/vellum"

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
)

// What an inexact match is worth. All are below minFit, so an exact word always counts for more.
const (
	oneTypoQuality  = 0.7
	prefixQuality   = 0.6
	twoTyposQuality = 0.5
)

// A queryWord is a word of a query, and says which words of the data match it.
type queryWord struct {
	text     string
	isCode   bool // it has a digit
	isPrefix bool
	typos    *typoMatcher // nil: none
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
	for _, text := range texts {
		words = append(words, newQueryWord(text))
	}
	return words, length, nil
}

// newQueryWord matches a word with a digit only exactly: order 4822 is no misspelling of order 4821.
func newQueryWord(text string) queryWord {
	w, letters := queryWord{text: text, isCode: strings.ContainsFunc(text, unicode.IsNumber)}, []rune(text)
	w.isPrefix = !w.isCode && len(letters) >= prefixFrom
	switch {
	case w.isCode || len(letters) > maxTypoLetters:
	case len(letters) >= twoTyposFrom:
		w.typos = &typoMatcher{letters, 2}
	case len(letters) >= oneTypoFrom:
		w.typos = &typoMatcher{letters, 1}
	}
	return w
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
	switch w.typos.distance(word) {
	case 1:
		return oneTypoQuality
	case 2:
		return max(quality, twoTyposQuality)
	default:
		return quality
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
		for words, err = index.words.Search(w.typos.newAutomaton(), nil, nil); err == nil; err = words.Next() {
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
