package rdfio

import (
	"bytes"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/internal/jsonld"
	"github.com/onticdb/ontic/rdf/internal/jsontree"
	"github.com/onticdb/ontic/rdf/lex"
)

// MaxJSONLDBytes bounds a JSON-LD document or context. It is held whole in memory, since an object's
// context may be its last member.
const MaxJSONLDBytes = 256 << 20

// A jsonldParser does the work of expansion and of conversion to RDF (JSON-LD 1.1 API, sections 5.1
// and 8) in one walk. Where those would drop a statement for an ill-formed IRI or tag, it gives an error.
type jsonldParser struct {
	recovering
	contexts *jsonld.Processor
	keys     map[jsonldKeyName]*jsonldKey
	members  []jsonldMember // of the open objects, innermost last
	at       jsontree.Value // the object of the last quad

	firstUnmapped  jsontree.Value // the value of the first key that was ignored
	linked         bool           // some key was a keyword or a property
	brokenContexts map[rdf.SyntaxError]bool
}

func readJSONLD(r *Reader) error {
	document, err := readJSON(r.options.Name, r.source)
	if err != nil {
		return err
	}
	if kind := document.Kind(); kind != jsontree.Object && kind != jsontree.Array {
		return document.Errorf("a JSON-LD document is an object or an array")
	}
	if isRDFJSON(document) {
		return document.Errorf("this looks like RDF/JSON, which is not read; save it as JSON-LD or Turtle")
	}
	collectPrefixes(document, &r.prefixes)
	p := &jsonldParser{recovering: recovering{Reader: r}, keys: map[jsonldKeyName]*jsonldKey{}, brokenContexts: map[rdf.SyntaxError]bool{}}
	p.contexts = jsonld.NewProcessor(document, jsonld.Options{
		Base: r.options.Base, Load: p.loadContext, MaxDepth: MaxDepth, MaxIRIBytes: MaxNamespaceBytes,
		Forget: func() { clear(p.keys) },
	})
	r.locate = func() int { return p.at.Line() }
	p.item(jsonld.NewContext(r.options.Base), jsonldSlot{isDocument: true}, document)
	r.locate = nil
	if p.firstUnmapped.Exists() && !p.linked {
		p.stop(p.firstUnmapped.Name().Errorf("this is plain JSON and gives no statements; add a @context that maps its keys to IRIs"))
	}
	return p.err
}

func readJSON(name string, source io.Reader) (jsontree.Value, error) {
	data, err := io.ReadAll(io.LimitReader(source, MaxJSONLDBytes+1))
	if err != nil {
		return jsontree.Value{}, err
	}
	if len(data) > MaxJSONLDBytes {
		failure := position{}.overLimit("JSON-LD is read only up to %d MiB; split the document, or use Turtle or N-Quads", MaxJSONLDBytes>>20)
		failure.File = name
		return jsontree.Value{}, failure
	}
	document, failure := jsontree.Parse(name, bytes.TrimPrefix(data, []byte("\uFEFF")), MaxDepth)
	if failure != nil {
		return document, failure
	}
	return document, nil
}

// collectPrefixes takes the terms of the outermost context that look like namespaces.
func collectPrefixes(document jsontree.Value, prefixes *rdf.Prefixes) {
	for context := range document.Get("@context").Items() {
		for name, definition := range context.Members() {
			if iri := definition.Text(); rdf.IsValidIRI(iri) && strings.ContainsAny(iri[len(iri)-1:], "/#:") {
				prefixes.Set(strings.Clone(name), strings.Clone(iri))
			}
		}
	}
}

// loadContext is the only way out of the document. It never uses the network.
func (p *jsonldParser) loadContext(iri string) (none jsontree.Value, _ error) {
	if document, err := p.options.Contexts.Or(nil)(iri); err != nil {
		return none, err
	} else if document != "" {
		return readJSON(iri, strings.NewReader(document))
	}
	path, local := FilePath(iri)
	if !p.options.LocalContexts {
		return none, errors.New("contexts are not fetched here; put it in the document, or list a copy under contexts in the package's ontic.yaml")
	} else if !local {
		return none, errors.New("contexts are never fetched from the network; save a copy, and give it as --context URL=FILE")
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return none, errors.New("it is not a regular file")
	}
	file, err := os.Open(path)
	if err != nil {
		return none, err
	}
	defer file.Close()
	return readJSON(path, file)
}

// applied takes the result of applying a context. That of a broken one is nil: its error is listed
// once, and what lies in its scope is passed over.
func (p *jsonldParser) applied(context *jsonld.Context, failure *rdf.SyntaxError) *jsonld.Context {
	if failure != nil && !p.brokenContexts[*failure] {
		p.brokenContexts[*failure] = true
		listed := *failure
		p.report(&listed)
	}
	return context
}

func (p *jsonldParser) expand(context *jsonld.Context, text string, at jsontree.Value, relative jsonld.RelativeTo) string {
	expanded := context.Expand(text, relative)
	p.charge(expanded, at)
	return expanded
}

// charge counts a string that one value has called for, but that may be far longer than it.
func (p *jsonldParser) charge(text string, at jsontree.Value) {
	p.checkLength(text, at)
	if !p.mayExpand(len(text)) && p.err == nil {
		p.stop(at.OverLimit(tooManyTermBytes, maxTermExpansion))
	}
}

// checkLength keeps out a term that no other format could read back.
func (p *jsonldParser) checkLength(text string, at jsontree.Value) {
	if len(text) > lex.MaxTokenBytes {
		p.stop(at.OverLimit("a literal or an IRI is longer than %d MiB", lex.MaxTokenBytes>>20))
	}
}

// A jsonldKey is what an object's key means in one context.
type jsonldKey struct {
	jsonldKeyName
	term      *jsonld.Term // never nil
	keyword   string       // if it is one, or an alias of one
	iri       string       // if it is a property; a key that is neither is ignored
	predicate rdf.Term     // zero if the IRI cannot be one
	// A context such as that of ActivityStreams has a blank @vocab, which keeps in JSON the keys that
	// it does not map. They make no statements, but the nodes under them do.
	isPlaceholder bool
}

type jsonldKeyName struct {
	context *jsonld.Context
	name    string
}

const maxRememberedKeys = 4096

func (p *jsonldParser) key(context *jsonld.Context, name string, at jsontree.Value) *jsonldKey {
	p.charge(name, at)
	if key, ok := p.keys[jsonldKeyName{context, name}]; ok {
		return key
	}
	key := &jsonldKey{jsonldKeyName: jsonldKeyName{context, name}, term: context.Term(name)}
	if key.term == nil {
		key.term = new(jsonld.Term)
	}
	if expanded := p.expand(context, name, at, jsonld.Vocabulary); jsonld.IsKeyword(expanded) {
		key.keyword = expanded
	} else if strings.Contains(expanded, ":") {
		key.isPlaceholder = strings.HasPrefix(expanded, "_:") && !strings.Contains(name, ":") && context.Term(name) == nil
		key.iri = expanded
		if rdf.IsValidIRI(expanded) {
			key.predicate = rdf.IRI(expanded)
		}
	}
	if len(p.keys) == maxRememberedKeys {
		clear(p.keys)
	}
	p.keys[key.jsonldKeyName] = key
	return key
}
