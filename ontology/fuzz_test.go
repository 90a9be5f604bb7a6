package ontology

import (
	"testing"
	"testing/fstest"

	"github.com/klauspost/compress/zstd"
)

const (
	fuzzManifest = "name: plant\nversion: 1.0.0\nmode: report\nrules: true\n"
	fuzzShapes   = `PREFIX sh: <http://www.w3.org/ns/shacl#> <s> sh:targetNode <a> ; sh:property [ sh:path <p> ; sh:in ( 1 [] ) ], _:b . _:b <p> _:b .`
)

func readFuzzed(manifest, shapes, answer string) (*Package, error) {
	return ReadFS(fstest.MapFS{
		ManifestFile: {Data: []byte(manifest)}, "shapes.ttl": {Data: []byte(shapes)},
		"questions/q.rq": {Data: []byte("SELECT ?x {}")}, "questions/q.tsv": {Data: []byte(answer)},
	})
}

func requireStorable(t *testing.T, p *Package) {
	t.Helper()
	again, err := Unmarshal(must(p.MarshalBinary()))
	if err != nil || again.hash != p.hash {
		t.Fatalf("the stored package does not read back: %v", err)
	}
}

func FuzzPackage(f *testing.F) {
	f.Add(fuzzManifest, fuzzShapes, "?x\r\n1\r\n")
	f.Fuzz(func(t *testing.T, manifest, shapes, answer string) {
		if p, err := readFuzzed(manifest, shapes, answer); err == nil {
			requireStorable(t, p)
		}
	})
}

// FuzzUnmarshal changes what lies under the compression, which a fuzzer would seldom get through.
func FuzzUnmarshal(f *testing.F) {
	compressor, decompressor := must(zstd.NewWriter(nil)), must(zstd.NewReader(nil))
	defer decompressor.Close()
	f.Add(must(decompressor.DecodeAll(must(must(readFuzzed(fuzzManifest, fuzzShapes, "?x\n")).MarshalBinary()), nil)))
	f.Fuzz(func(t *testing.T, plain []byte) {
		if p, err := Unmarshal(compressor.EncodeAll(plain, nil)); err == nil {
			requireStorable(t, p)
		}
	})
}
