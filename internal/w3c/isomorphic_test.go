package w3c_test

import (
	"strings"
	"testing"

	"github.com/onticdb/ontic/internal/w3c"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
)

func TestIsomorphic(t *testing.T) {
	read := func(trig string) []rdf.Quad {
		quads, err := rdfio.NewReader(strings.NewReader("PREFIX : <urn:> "+trig), rdfio.TriG, rdfio.Options{}).All()
		if err != nil {
			t.Fatal(err)
		}
		return quads
	}
	const triangles = "_:a :p _:b . _:b :p _:c . _:c :p _:a . _:d :p _:e . _:e :p _:f . _:f :p _:d ."
	const hexagon = "_:u :p _:v . _:v :p _:w . _:w :p _:x . _:x :p _:y . _:y :p _:z . _:z :p _:u ."
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{":s :p 1, 1 .", ":s :p 1 .", true},
		{":s :p 1 .", ":s :p 01 .", false},
		{":s :p 1 .", ":g { :s :p 1 }", false},
		{":s :p [], [] .", ":s :p [] .", false},
		{"_:a :p <<( _:a :p _:b )>> .", "_:b :p <<( _:b :p _:a )>> .", true},
		{"_:a :p <<( _:a :p _:b )>> .", "_:a :p <<( _:b :p _:a )>> .", false},
		{"_:g { _:g :p 1 }", "_:g { _:h :p 1 }", false},
		{triangles, hexagon, false},
		{triangles + hexagon, hexagon + triangles, true},
	} {
		if diff := w3c.Diff(read(c.a), read(c.b)); (diff == "") != c.same {
			t.Errorf("%s against %s: %q", c.a, c.b, diff)
		}
	}
}
