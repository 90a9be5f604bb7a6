package ontology

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/klauspost/compress/zstd"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/imports"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
)

const prologue = `PREFIX : <http://e/> PREFIX sh: <http://www.w3.org/ns/shacl#> PREFIX owl: <http://www.w3.org/2002/07/owl#>
PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#> PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>
`

const wagonShape = prologue + `:S sh:targetClass :Wagon ; sh:property [ sh:path :axles ; sh:minCount 1 ; sh:in (2 4) ] .`

type files map[string]string

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func (f files) read() (*Package, error) {
	system := fstest.MapFS{}
	for name, text := range f {
		system[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return ReadFS(system)
}

func (f files) write(t *testing.T) (folder string) {
	t.Helper()
	s := Scaffold{}
	for name, text := range f {
		s[name] = []byte(text)
	}
	folder = t.TempDir()
	must(s.Write(folder))
	return folder
}

func turtle(text string) []rdf.Quad {
	return must(rdfio.NewReader(strings.NewReader(prologue+text), rdfio.TriG, rdfio.Options{}).All())
}

func mentions(p *Package, local string) bool {
	return slices.ContainsFunc(p.Quads(), func(q rdf.Quad) bool { return q.S == rdf.IRI("http://e/"+local) })
}

func TestHashFollowsContentAlone(t *testing.T) {
	original := files{"ontic.yaml": "name: rail\n", "a.ttl": wagonShape + " <> a owl:Ontology .", "policies/read.rego": "# x\npackage a\n"}
	want := must(original.read()).Hash()
	resaved := files{
		"ontic.yaml": "\uFEFFname: rail # same\r\nmode: enforce\r\n", "policies/read.rego": "\uFEFF# x\rpackage a\r\n",
		"a.ttl": prologue + "<> a owl:Ontology .", "README.md": "x", "data/d.ttl": "not read", ".git/x.ttl": "not read",
		"deep/B.TTL": prologue + `_:x sh:in (2 4) ; sh:minCount 1 ; sh:path :axles . :S sh:property _:x ; sh:targetClass :Wagon, :Wagon .`,
	}
	for _, p := range []*Package{must(Read(original.write(t))), must(Read(resaved.write(t)))} {
		if p.Hash() != want {
			t.Errorf("the hash differs:\n%s", Compare(must(original.read()), p))
		}
	}
	for name, text := range (files{
		"ontic.yaml": "name: rail\nrdfs: true", "a.ttl": wagonShape, "policies/read.rego": "package b\n", "actions/x.yaml": "", "b.ttl": "PREFIX b: <http://b/>",
	}) {
		changed := maps.Clone(original)
		changed[name] = text
		if must(changed.read()).Hash() == want {
			t.Errorf("a change to %s leaves the hash alone", name)
		}
	}
}

func TestBadPackagesAreRefusedClearly(t *testing.T) {
	for want, f := range map[string]files{
		`ontic.yaml: line 2: unknown key "rule"`: {"ontic.yaml": "name: x\nrule: true", "a.ttl": wagonShape},
		`the mode is "warn"`:                     {"ontic.yml": "mode: warn", "a.ttl": wagonShape},
		"one YAML document":                      {"ontic.yaml": "name: x\n---\nmode: report", "a.ttl": wagonShape},
		"one manifest":                           {"ontic.yaml": "", "ontic.yml": "", "a.ttl": wagonShape},
		"no RDF file":                            {"data/a.ttl": wagonShape},
		"sources/ is for mappings":               {"a.ttl": wagonShape, "sources/b.ttl": wagonShape},
		"a.ttl:1:1":                              {"a.ttl": "nonsense"},
		"not UTF-8":                              {"a.ttl": wagonShape, "x.rego": "\xff"},
		"in lower case, data":                    {"a.ttl": wagonShape, "Data/d.ttl": ""},
		"not on disk":                            {"ontic.yaml": "imports: [/]", "a.ttl": wagonShape},
	} {
		if _, err := f.read(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestLinkedFolderIsNotSilentlySkipped(t *testing.T) {
	folder := files{"a.ttl": wagonShape}.write(t)
	if err := os.Symlink(t.TempDir(), filepath.Join(folder, "more")); err != nil {
		t.Skip(err)
	}
	if _, err := Read(folder); err == nil || !strings.Contains(err.Error(), "link to a folder") {
		t.Errorf("got %v", err)
	}
}

func TestImportsComeFromLocalFiles(t *testing.T) {
	folder := files{
		"pkg/ontic.yaml":          "imports: [../common]",
		"pkg/a.ttl":               prologue + ":a a owl:Ontology ; owl:imports :b, <imports/located.ttl>, :absent .",
		"pkg/imports/b.ttl":       prologue + ":b a owl:Ontology ; owl:imports :c1, :a .",
		"pkg/imports/located.ttl": prologue + ":located a rdfs:Class .",
		"pkg/imports/unused.ttl":  prologue + ":unused a owl:Ontology .",
		"common/c.ttl":            prologue + ":c owl:versionIRI :c1 .",
		"plain/a.ttl":             prologue + ":a a owl:Ontology ; owl:imports :b, <../pkg/imports/located.ttl>, :absent .",
		"plain/b.ttl":             prologue + ":b a owl:Ontology ; owl:imports <../common/c.ttl> .",
		"plain/unused.ttl":        "broken",
	}.write(t)
	for _, path := range []string{"pkg", "plain/a.ttl"} {
		p := must(Read(filepath.Join(folder, path)))
		missing := imports.Missing(p.Quads())
		if !mentions(p, "b") || !mentions(p, "c") || !mentions(p, "located") || mentions(p, "unused") ||
			!slices.Equal(missing, []rdf.Term{rdf.IRI("http://e/absent")}) {
			t.Errorf("%s: missing %v in %v", path, missing, p.Quads())
		}
	}
	outside := must(rdfio.FileURL(filepath.Join(folder, "common", "c.ttl")))
	if mentions(must(files{"a.ttl": prologue + ":a owl:imports <" + outside + "> ."}.read()), "c") {
		t.Error("a package that is not on disk read a file from it")
	}
}

func TestBlankNodesOfDifferentFilesAreDistinct(t *testing.T) {
	folder := files{"a.ttl": prologue + "_:x :p 1 .", "b.ttl": prologue + "_:x :p 1 ."}.write(t)
	if p := must(Read(folder, filepath.Join(folder, "a.ttl"))); len(p.Quads()) != 2 {
		t.Errorf("got %v", p.Quads())
	}
}

func TestEncoding(t *testing.T) {
	p := must(files{"ontic.yaml": "name: rail\nversion: 1.10\nmode: report\nrules: true", "a.ttl": wagonShape, "questions/q.rq": "ASK {}"}.read())
	data := must(p.MarshalBinary())
	back := must(Unmarshal(data))
	if back.Hash() != p.Hash() || back.Manifest != (Manifest{Name: "rail", Version: "1.10", Mode: Report, Rules: true}) || !slices.Equal(back.Quads(), p.Quads()) {
		t.Errorf("got %+v", back)
	}
	plain := string(must(must(zstd.NewReader(nil)).DecodeAll(data, nil)))
	edited := func(from, to string) []byte {
		return must(zstd.NewWriter(nil)).EncodeAll([]byte(strings.Replace(plain, from, to, 1)), nil)
	}
	for want, bad := range map[string][]byte{
		"unexpected EOF": data[:len(data)/2], "its hash": edited("Wagon", "Lorry"), "format is 2": edited(`"format":1`, `"format":2`),
		"not the path": edited("questions/", "../"), "the mode": edited("report", "other"),
	} {
		if _, err := Unmarshal(bad); !fault.Is(err, fault.InvalidArguments) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	// A frame that says it holds 1 GiB is refused from its header.
	if _, err := Unmarshal([]byte("\x28\xb5\x2f\xfd\x80\x00\x00\x00\x00\x40\x01\x00\x00")); !fault.Is(err, fault.LimitExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestEveryFileOfAPackageIsReadOrNamed(t *testing.T) {
	rdfFiles := files{
		"a.json":        `{"@id": "http://e/a", "http://www.w3.org/2002/07/owl#imports": {"@id": "http://e/b"}}`,
		"imports/b.xml": `<Ontology xmlns="http://www.w3.org/2002/07/owl#" xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" rdf:about="http://e/b"/>`,
	}
	all := files{
		".old.ttl": wagonShape, "README.md": "", "package.json": "{}", "imports/unused.ttl": wagonShape,
		"data/d.json": `{"@id": "http://e/d", "urn:p": 1}`, "cases/c.yaml": "",
	}
	maps.Copy(all, rdfFiles)
	p := must(all.read())
	if !mentions(p, "a") || !mentions(p, "b") || p.Hash() != must(rdfFiles.read()).Hash() {
		t.Errorf("got %v", p.Quads())
	}
	want := []string{
		".old.ttl is passed over: its name is hidden",
		"README.md is passed over: its name is not that of an RDF file",
		"package.json is passed over: it is not JSON-LD",
		filepath.FromSlash("imports/unused.ttl") + " is passed over: nothing imports it",
	}
	if !slices.Equal(p.PassedOver(), want) {
		t.Errorf("got %q", p.PassedOver())
	}
	all["broken.json"] = `{"@context": `
	if _, err := all.read(); err == nil || !strings.Contains(err.Error(), "broken.json:1:") {
		t.Errorf("got %v", err)
	}
}

func TestAnImportBesideAFileMayBeALinkOrHaveALocalContext(t *testing.T) {
	folder := files{
		"a.ttl":           prologue + ":a owl:imports :b, :c .",
		"b.json":          `{"@context": "context.json", "@id": "http://e/b", "@type": "Ontology"}`,
		"context.json":    `{"@context": {"@vocab": "http://www.w3.org/2002/07/owl#"}}`,
		"elsewhere/c.ttl": prologue + ":c a owl:Ontology .",
	}.write(t)
	if err := os.Symlink(filepath.Join(folder, "elsewhere", "c.ttl"), filepath.Join(folder, "c.ttl")); err != nil {
		t.Skip(err)
	}
	if missing := imports.Missing(must(Read(filepath.Join(folder, "a.ttl"))).Quads()); missing != nil {
		t.Errorf("missing %v", missing)
	}
}

func TestAMappingIsCarriedAndIsNoPartOfTheOntology(t *testing.T) {
	const mapping = prologue + `:Wagons <http://www.w3.org/ns/r2rml#subject> :all .`
	p := must(Unmarshal(must(must(files{"a.ttl": wagonShape, "sources/depot.ttl": mapping}.read()).MarshalBinary())))
	want := []MappingFile{{"depot", "sources/depot.ttl", "package:/sources/depot.ttl", mapping, fmt.Sprintf("%x", sha256.Sum256([]byte(mapping)))}}
	if !slices.Equal(p.Mappings(), want) || mentions(p, "Wagons") {
		t.Errorf("got %v and %v", p.Mappings(), p.Quads())
	}
}
