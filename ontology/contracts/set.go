package contracts

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/strictyaml"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/shapes"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/syntax"
)

const (
	folder       = "actions/"
	maxFileBytes = 256 << 10
)

// A Set is the contracts of one package. A nil Set has none.
type Set struct {
	all       []*Contract // by name
	modelHash string
}

// A compiler turns one document into its contract.
type compiler struct {
	*Contract
	doc      document
	pkg      *ontology.Package
	prefixes *rdf.Prefixes
	syntax   syntax.Options
}

// Compile checks the contracts of a package against its shapes.
func Compile(pkg *ontology.Package) (*Set, error) {
	model, err := pkg.Compile()
	if err != nil {
		return nil, err
	}
	return CompileWith(pkg, model, sync.OnceValue(func() *objects.Schema { return objects.NewSchema(model, pkg.Quads()) }))
}

// CompileWith is [Compile] for a caller that has the package's model and object types.
func CompileWith(pkg *ontology.Package, model *shapes.Model, schema func() *objects.Schema) (*Set, error) {
	var options syntax.Options
	for name, namespace := range model.Prefixes.All() {
		options.Prefixes = append(options.Prefixes, algebra.Prefix{Name: name, IRI: namespace})
	}
	set, digest, fileOf := &Set{}, sha256.New(), map[string]string{}
	for name, text := range pkg.Files() {
		if !isContract(name) {
			continue
		}
		c := compiler{pkg: pkg, prefixes: model.Prefixes, syntax: options}
		if err := c.compile(text, schema()); err != nil {
			return nil, fault.New(fault.InvalidArguments, "%s: %w", name, err)
		}
		if other, taken := fileOf[c.Name]; taken {
			return nil, fault.New(fault.InvalidArguments, "%s: %s also defines the action %s", name, other, c.Name)
		}
		set.all, fileOf[c.Name] = append(set.all, c.Contract), name
		fmt.Fprintf(digest, "%d:%s", len(text), text)
	}
	if len(set.all) > 0 {
		fmt.Fprintln(digest, options.Prefixes, pkg.Manifest.Rules, pkg.Manifest.RDFS)
		if pkg.Manifest.OWL {
			fmt.Fprintln(digest, "owl")
		}
		for _, q := range pkg.Quads() {
			digest.Write(q.Append(nil))
		}
	}
	slices.SortFunc(set.all, func(a, b *Contract) int { return cmp.Compare(a.Name, b.Name) })
	set.modelHash = "sha256:" + hex.EncodeToString(digest.Sum(nil))
	return set, nil
}

func isContract(name string) bool {
	return strings.HasPrefix(name, folder) && hasExtension(name, ".yaml", ".yml")
}

func hasExtension(name string, extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(path.Ext(name)))
}

func (c *compiler) compile(text string, schema *objects.Schema) error {
	if len(text) > maxFileBytes {
		return fmt.Errorf("a contract may take up to %d KiB", maxFileBytes>>10)
	}
	if err := strictyaml.Decode(text, &c.doc); err != nil {
		return err
	}
	contract := c.doc.Contract
	c.Contract, contract.schema = &contract, schema
	// Each step may use the variables that those before it have declared.
	for _, step := range []func() error{
		c.identity, c.calls, c.retries, c.readSet, c.modifySet, c.inputs, c.checksBefore, c.contextColumns, c.approvalRule,
		c.mainEffects, c.outputs, c.resultEffects, c.checksAfter, c.statements, c.requests, c.publishListLimits, c.freshSources,
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return c.digestMeaning(text)
}

// All returns the contracts by name. The caller must not change the slice.
func (s *Set) All() []*Contract {
	if s == nil {
		return nil
	}
	return s.all
}

// Get returns the contract with a name.
func (s *Set) Get(name string) (*Contract, error) {
	var names []string
	for _, c := range s.All() {
		if c.Name == name {
			return c, nil
		}
		names = append(names, c.Name)
	}
	return nil, fault.New(fault.InvalidArguments, "there is no action %q; the actions are: %s",
		rdf.Excerpt(name), cmp.Or(strings.Join(names, ", "), "none"))
}

// ModelHash identifies what gives a request its meaning: the shapes, vocabulary and contracts. A
// package that differs only in its policy or its questions has the same.
func (s *Set) ModelHash() string { return s.modelHash }
