package jsonld

import (
	"strconv"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/internal/jsontree"
)

// A localContext is a context object, with what it imports, while it is added to an active context.
type localContext struct {
	contextProcessing
	result  *Context
	entries map[string]jsontree.Value
	names   []string // of the entries, in order

	protected bool            // the default of its terms
	defined   map[string]bool // false while a term's definition is under way
	depth     int             // the number of those
}

// define adds a context object to result.
func (r contextProcessing) define(result *Context, object jsontree.Value) *rdf.SyntaxError {
	l := &localContext{contextProcessing: r, result: result, entries: map[string]jsontree.Value{}, defined: map[string]bool{}}
	if failure := l.importFile(object.Get("@import")); failure != nil {
		return failure
	}
	l.add(object)
	for _, setting := range []struct {
		keyword string
		set     func(jsontree.Value) *rdf.SyntaxError
	}{
		{"@version", checkVersion}, {"@import", nil}, {"@base", l.setBase}, {"@vocab", l.setVocab},
		{"@language", l.setLanguage}, {"@direction", l.setDirection}, {"@propagate", checkFlag}, {"@protected", l.setProtected},
	} {
		l.defined[setting.keyword] = true
		if value, ok := l.entries[setting.keyword]; ok && setting.set != nil {
			if failure := setting.set(value); failure != nil {
				return failure
			}
		}
	}
	return l.defineTerms()
}

func (l *localContext) add(object jsontree.Value) {
	for name, value := range object.Members() {
		if _, imported := l.entries[name]; !imported {
			l.names = append(l.names, name)
		}
		l.entries[name] = value
	}
}

func (l *localContext) importFile(reference jsontree.Value) *rdf.SyntaxError {
	if !reference.Exists() {
		return nil
	}
	if reference.Kind() != jsontree.String {
		return reference.Errorf("invalid @import value: it must be a string")
	}
	iri, context, failure := l.load(reference)
	switch {
	case failure != nil:
		return failure
	case context.Kind() != jsontree.Object:
		return reference.Errorf("invalid remote context: an imported context must be one object")
	case context.Get("@import").Exists():
		return reference.Errorf("invalid context entry: an imported context cannot have @import")
	case l.trial && l.imported[iri]:
		l.checkScoped = false // its terms' contexts may import it again
	}
	l.imported[iri] = true
	l.add(context)
	return l.spend(reference, len(context.Source()))
}

func (l *localContext) defineTerms() *rdf.SyntaxError {
	for _, name := range l.names {
		if failure := l.defineTerm(name); failure != nil {
			return failure
		}
	}
	for _, name := range l.names {
		if context := l.entries[name].Get("@context"); l.checkScoped && context.Exists() {
			if failure := l.try(l.result, context); failure != nil {
				return failure
			}
		}
	}
	return nil
}

func checkVersion(value jsontree.Value) *rdf.SyntaxError {
	if version, err := strconv.ParseFloat(value.Source(), 64); err != nil || version != 1.1 {
		return value.Errorf("invalid @version value: it must be the number 1.1")
	}
	return nil
}

func checkFlag(value jsontree.Value) *rdf.SyntaxError {
	_, failure := parseFlag(value, false)
	return failure
}

// setBase ignores @base in a context file, as the specification requires.
func (l *localContext) setBase(value jsontree.Value) *rdf.SyntaxError {
	if len(l.chain) > 0 {
		return nil
	}
	if value.Kind() == jsontree.Null {
		l.result.base = ""
		return nil
	}
	base, ok := rdf.ResolveIRI(l.result.base, value.Text())
	if !ok || value.Kind() != jsontree.String {
		return value.Errorf("invalid base IRI: it must be null, an absolute IRI, or relative to another base")
	}
	l.result.base = base
	return l.checkLength(value, base)
}

func (l *localContext) setVocab(value jsontree.Value) *rdf.SyntaxError {
	if value.Kind() == jsontree.Null {
		l.result.hasVocab = false
		return nil
	}
	vocab := l.result.Expand(value.Text(), Vocabulary|Base)
	if value.Kind() != jsontree.String || !isIdentifier(vocab) {
		return value.Errorf("invalid vocab mapping: it must be null, an absolute IRI, or relative to a base")
	}
	l.result.vocab, l.result.hasVocab = vocab, true
	return l.checkLength(value, vocab)
}

func (l *localContext) setLanguage(value jsontree.Value) (failure *rdf.SyntaxError) {
	l.result.Language, failure = parseLanguage(value, "invalid default language")
	return failure
}

func (l *localContext) setDirection(value jsontree.Value) (failure *rdf.SyntaxError) {
	l.result.Direction, failure = ParseDirection(value)
	return failure
}

func (l *localContext) setProtected(value jsontree.Value) (failure *rdf.SyntaxError) {
	l.protected, failure = parseFlag(value, false)
	return failure
}
