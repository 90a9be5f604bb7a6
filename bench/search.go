package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"

	"github.com/onticdb/ontic/search"
)

const (
	dimensions      = 64
	partsPerDrawing = 10
	drawingShapes   = prologue + `PREFIX sh: <http://www.w3.org/ns/shacl#>
:Drawing a <http://www.w3.org/2000/01/rdf-schema#Class>, sh:NodeShape ;
    sh:property [ sh:path :region ; sh:datatype xsd:string ; sh:maxCount 1 ] ,
        [ sh:path :embedding ; sh:datatype <urn:ontic:vector> ; sh:maxCount 1 ] .`
)

// timeText begins with the search that builds the text index, so that no other job pays for it.
func (s *serverBenchmark) timeText() error {
	first := func() error {
		return s.admin.expect("part-0", "/tools/search_objects", jsonType, `{"object_type":"Part","text":"part-0"}`)
	}
	text := func(name, text string) step {
		arguments := fmt.Sprintf(`{"object_type":"Part","text":%q,"limit":10}`, text)
		return s.repeated(job{name, func(int) error { return s.admin.expect(`"score"`, "/tools/search_objects", jsonType, arguments) }})
	}
	const service = `SELECT * { SERVICE <urn:ontic:search> { ?part <urn:ontic:search#text> %q ; <urn:ontic:search#limit> 10 } ?part :stock ?n }`
	name := s.data.partName(0)
	return s.scenario(
		s.timed("search/first by text", first),
		text("search/a name", name),
		text("search/a misspelt name", strings.ReplaceAll(name, " ", "x ")),
		text("search/a word that all have", "part"),
		s.repeated(job{"search/from sparql", func(int) error {
			return s.admin.expect("part-0", "/sparql", "application/sparql-query", prologue+fmt.Sprintf(service, name))
		}}))
}

func (c catalog) drawings() int { return c.parts / partsPerDrawing }

// vector returns a drawing's embedding, as JSON.
func (c catalog) vector(drawing int) json.RawMessage {
	r, vector := c.random(drawing), make([]float32, dimensions)
	for i := range vector {
		vector[i] = float32(r.NormFloat64())
	}
	return search.AppendVector(nil, vector)
}

func (c catalog) writeDrawings(sink io.Writer) error {
	w := bufio.NewWriter(sink)
	fmt.Fprint(w, prologue)
	for i := range c.drawings() {
		fmt.Fprintf(w, "id:drawing-%d a :Drawing ; :region %q ; :embedding \"%s\"^^<urn:ontic:vector> .\n", i, regionOf(i), c.vector(i))
	}
	return w.Flush()
}

// embed is an embeddings endpoint, to which the number of a drawing means that drawing.
func (r *benchmark) embed(w http.ResponseWriter, request *http.Request) {
	var asked struct{ Input []string }
	if err := json.NewDecoder(request.Body).Decode(&asked); err != nil || len(asked.Input) != 1 {
		http.Error(w, "one text is expected", http.StatusBadRequest)
		return
	}
	drawing, _ := strconv.Atoi(asked.Input[0]) // the job's check finds a wrong one
	w.Header().Set("Content-Type", jsonType)
	fmt.Fprintf(w, `{"data":[{"index":0,"embedding":%s}]}`, r.data.vector(drawing))
}

// timeVectors searches a dataset of its own. The best hit must be the drawing whose vector is given.
func (s *serverBenchmark) timeVectors() error {
	const name = "drawings"
	shapes, data, drawings := s.path("drawing-shapes.ttl"), s.path("drawings.ttl"), s.server.dataset(name)
	nearest := func(name string, arguments func(drawing int) string) job {
		return job{name, func(repetition int) error {
			drawing := repetition * 4 % (s.data.drawings() / 4 * 4)
			return drawings.expect(fmt.Sprintf(`"objects":[{"id":"drawing-%d"`, drawing), "/tools/search_objects", jsonType,
				`{"object_type":"Drawing","limit":10,`+arguments(drawing)+"}")
		}}
	}
	byVector := func(drawing int) string { return `"vector":` + string(s.data.vector(drawing)) }
	return s.scenario(
		untimed(func() error { return os.WriteFile(shapes, []byte(drawingShapes), 0o600) }),
		untimed(func() error { return writeFile(data, s.data.writeDrawings) }),
		untimed(func() error { return s.server.cli("", "apply", "--dataset", name, shapes) }),
		s.timed("search/load a vector for every 100 triples", func() error { return s.server.cli("", "load", "--dataset", name, data) }),
		s.timed("search/first by vector", func() error { return nearest("", byVector).work(0) }),
		s.repeated(nearest("search/by vector", byVector)),
		s.repeated(nearest("search/by vector, filtered", func(drawing int) string { return byVector(drawing) + `,"filter":{"region":"KR"}` })),
		s.repeated(nearest("search/by meaning", func(drawing int) string { return fmt.Sprintf(`"meaning":"%d"`, drawing) })),
		untimed(func() error { return drawings.do(io.Discard, http.MethodDelete, "", "", "", "") }))
}
