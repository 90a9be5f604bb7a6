package jsonld

import (
	"errors"
	"slices"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/internal/jsontree"
)

// A short document can have a long context applied in ever new surroundings, so the work is
// bounded. Its unit is one definition, or bytesPerWork bytes of one's text.
const (
	freeWork             = 2_000_000
	documentBytesPerWork = 8
	bytesPerWork         = 128

	// maxHeldWork bounds memory: that of the contexts in use, and that of the
	// remembered ones, which are dropped when they pass it or number maxRemembered.
	maxHeldWork   = 250_000
	maxRemembered = 4096

	maxContextFiles = 32 // that name one another in a chain
)

// Options are the surroundings of one document.
type Options struct {
	// Base is the document's base IRI, if it has one.
	Base string
	// Load returns the JSON at a context's IRI.
	Load func(iri string) (jsontree.Value, error)
	// MaxDepth bounds a chain of terms that are each defined through a later one.
	MaxDepth int
	// MaxIRIBytes bounds the IRIs in a context, which every use copies.
	MaxIRIBytes int
	// Forget is called when remembered contexts are dropped. The caller drops those that it remembers.
	Forget func()
}

// A Processor applies the contexts of one document. It remembers its results, so a context that is
// used again in the same surroundings costs nothing, and gives the same *Context or error.
type Processor struct {
	options   Options
	files     map[string]jsontree.Value     // the @context of each, by IRI
	addresses map[*jsontree.Document]string // the IRI of each

	remembered              map[application]outcome
	work, allowed, forgetAt int
	held                    int // the work in the contexts that are in use
}

// An application identifies one use of a context, as the key under which its result is cached. The
// context is a term's, or else the one whose text is source.
type application struct {
	active *Context
	term   *Term
	source string
	scope  Scope
}

type outcome struct {
	context *Context
	failure *rdf.SyntaxError
	work    int
}

// Scope is the way in which a context comes to apply.
type Scope uint8

// The scopes.
const (
	Embedded       Scope = iota // under @context, or by a key of a type map
	PropertyScoped              // may redefine protected terms
	TypeScoped                  // does not reach nested nodes
	inArray                     // an item of an embedded array, whose @propagate does not count
)

// NewProcessor returns the processor for a document.
func NewProcessor(document jsontree.Value, options Options) *Processor {
	return &Processor{
		options: options, allowed: freeWork + len(document.Source())/documentBytesPerWork,
		files: map[string]jsontree.Value{}, addresses: map[*jsontree.Document]string{document.Document(): options.Base},
		remembered: map[application]outcome{},
	}
}

// Apply returns the context that results from the value of @context in a node.
func (p *Processor) Apply(active *Context, local jsontree.Value) (_ *Context, failure *rdf.SyntaxError) {
	scope := Embedded
	if local.Kind() == jsontree.Array {
		scope = inArray
	}
	// One at a time, so that a long context is not made again for each short one that follows it.
	for context := range local.Items() {
		if active, failure = p.apply(application{active: active, source: context.Source(), scope: scope}, context); failure != nil {
			break
		}
	}
	return active, failure
}

// ApplyTerm applies the context of a term, if the term is defined and has one.
func (p *Processor) ApplyTerm(active *Context, term *Term, scope Scope) (*Context, *rdf.SyntaxError) {
	if !term.HasContext() {
		return active, nil
	}
	return p.apply(application{active: active, term: term, scope: scope}, term.context)
}

// Held returns a mark for Release. A context counts as in use from its application until then.
func (p *Processor) Held() int { return p.held }

// Release ends the use of the contexts that have been applied since a mark.
func (p *Processor) Release(mark int) { p.held = mark }

func (p *Processor) apply(key application, local jsontree.Value) (*Context, *rdf.SyntaxError) {
	if result, known := p.remembered[key]; known {
		if failure := p.hold(local, result.work); failure != nil {
			return nil, failure
		}
		return result.context, result.failure
	}
	if len(p.remembered) == maxRemembered || p.work >= p.forgetAt {
		clear(p.remembered)
		p.options.Forget()
		p.forgetAt = p.work + maxHeldWork
	}
	// A term's context was checked, with all that it holds, when the term was defined.
	run := contextProcessing{Processor: p, scope: key.scope, checkScoped: key.term == nil, imported: map[string]bool{}, tried: map[string]bool{}}
	held := p.held
	context, failure := run.process(key.active, local)
	p.remembered[key] = outcome{context, failure, p.held - held}
	return context, failure
}

func (p *Processor) hold(at jsontree.Value, work int) *rdf.SyntaxError {
	if p.held += work; p.held > maxHeldWork {
		return at.OverLimit("the contexts in scope define more than %d terms", maxHeldWork)
	}
	return nil
}

func (p *Processor) spend(at jsontree.Value, bytes int) *rdf.SyntaxError {
	work := 1 + bytes/bytesPerWork
	if p.work += work; p.work > p.allowed {
		return at.OverLimit("the document's contexts define too many terms, over all their uses, for its size")
	}
	return p.hold(at, work)
}

func (p *Processor) checkLength(at jsontree.Value, iri string) *rdf.SyntaxError {
	if len(iri) > p.options.MaxIRIBytes {
		return at.OverLimit("an IRI in a context is longer than %d KiB", p.options.MaxIRIBytes>>10)
	}
	return p.spend(at, len(iri))
}

func (p *Processor) address(reference jsontree.Value) string {
	iri, _ := rdf.ResolveIRI(p.addresses[reference.Document()], reference.Text())
	return iri
}

// load returns the IRI that a reference to a context resolves to, and the @context there.
func (p *Processor) load(reference jsontree.Value) (string, jsontree.Value, *rdf.SyntaxError) {
	iri := p.address(reference)
	if context, ok := p.files[iri]; ok {
		return iri, context, nil
	}
	file, err := p.options.Load(iri)
	if failure, ok := errors.AsType[*rdf.SyntaxError](err); ok {
		return iri, file, failure
	} else if err != nil {
		failure := reference.Errorf("cannot load the context %q: %v", iri, err)
		failure.Text = ""
		return iri, file, failure
	}
	context := file.Get("@context")
	if !context.Exists() {
		return iri, context, reference.Errorf("invalid remote context: the file must be an object with @context")
	}
	p.files[iri], p.addresses[file.Document()] = context, iri
	p.allowed += len(file.Source()) / documentBytesPerWork
	return iri, context, nil
}

// A contextProcessing is one call of the context processing algorithm.
type contextProcessing struct {
	*Processor
	scope           Scope
	chain           []string        // the IRIs of the files that led here
	checkScoped     bool            // try the contexts of terms, for their errors
	trial           bool            // the result is not wanted, so a file that is in the chain can be passed over
	imported, tried map[string]bool // by IRI, in the whole run
}

const notAContext = "invalid local context: it must be an object, an IRI or null"

func (r contextProcessing) process(active *Context, local jsontree.Value) (*Context, *rdf.SyntaxError) {
	propagate, failure := parseFlag(local.Get("@propagate"), r.scope != TypeScoped)
	if failure != nil {
		return nil, failure
	}
	if r.scope == inArray {
		propagate = true
		if local.Kind() == jsontree.Array {
			return nil, local.Errorf(notAContext)
		}
	}
	result := active.clone()
	if !propagate && result.Previous == nil {
		result.Previous = active
	}
	for context := range local.Items() {
		if failure := r.spend(context, len(context.Source())); failure != nil {
			return nil, failure
		}
		switch context.Kind() {
		case jsontree.Null:
			result, failure = r.reset(result, context, propagate)
		case jsontree.String:
			result, failure = r.include(result, context)
		case jsontree.Object:
			failure = r.define(result, context)
		default:
			failure = context.Errorf(notAContext)
		}
		if failure != nil {
			return nil, failure
		}
	}
	return result, nil
}

func (r contextProcessing) reset(active *Context, null jsontree.Value, propagate bool) (*Context, *rdf.SyntaxError) {
	if active.protected > 0 && r.scope != PropertyScoped {
		return nil, null.Errorf("invalid context nullification: protected terms are in scope")
	}
	result := NewContext(r.options.Base)
	if !propagate {
		result.Previous = active.Previous
	}
	return result, nil
}

func (r contextProcessing) include(active *Context, reference jsontree.Value) (*Context, *rdf.SyntaxError) {
	iri, context, failure := r.load(reference)
	switch {
	case failure != nil:
		return nil, failure
	case r.trial && (len(r.chain) == maxContextFiles || slices.Contains(r.chain, iri)):
		return active, nil
	case len(r.chain) == maxContextFiles:
		return nil, reference.Errorf("context overflow: contexts name one another in a circle, or more than %d deep", maxContextFiles)
	}
	r.chain = append(slices.Clip(r.chain), iri)
	if r.scope != PropertyScoped {
		r.scope = Embedded // the caller has settled what to go back to
	}
	return r.process(active, context)
}

// try checks the context of a term, which the document may never use.
func (r contextProcessing) try(active *Context, context jsontree.Value) *rdf.SyntaxError {
	if context.Kind() == jsontree.String { // many terms may name one file
		iri := r.address(context)
		if r.tried[iri] {
			return nil
		}
		r.tried[iri] = true
	}
	nested, held := r.trial, r.held
	r.scope, r.trial = PropertyScoped, true
	_, failure := r.process(active, context)
	r.held = held
	if failure != nil && !failure.OverLimit && !nested {
		failure.Reason = "invalid scoped context: " + failure.Reason
	}
	return failure
}
