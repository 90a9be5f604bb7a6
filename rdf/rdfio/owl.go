package rdfio

import (
	"bufio"
	"errors"
	"io"
	"regexp"
)

// turtleOpening matches the starts of Turtle that no XML document has.
var turtleOpening = regexp.MustCompile(`^\x{FEFF}?\s*([@#A-Za-z_]|<\w+://)`)

// otherOWLSyntaxes match the other files that are published as .owl, after any comments.
var otherOWLSyntaxes = []struct {
	name    string
	opening *regexp.Regexp
}{
	{"OWL functional syntax", regexp.MustCompile(`^\x{FEFF}?(\s|#.*\n)*(Prefix|Ontology)\s*\(`)},
	{"OWL Manchester syntax", regexp.MustCompile(`^\x{FEFF}?(\s|#.*\n)*(Prefix: +\S*: *<|Ontology:\s)`)},
	{"the OBO format", regexp.MustCompile(`^\x{FEFF}?(\s|!.*\n)*((format-version|data-version|ontology): +[^<\s]|\[(Term|Typedef)\])`)},
}

// owlFormat tells the format of a file named .owl, as ontology editors save both RDF/XML and Turtle
// under that name. It returns the source from its start.
func owlFormat(source io.Reader) (io.Reader, Format, error) {
	const openingBytes = 4 << 10
	buffered := bufio.NewReader(source)
	opening, err := buffered.Peek(openingBytes)
	source = buffered
	if err != nil && !errors.Is(err, io.EOF) {
		source = failedSource{err}
	}
	for _, syntax := range otherOWLSyntaxes {
		if syntax.opening.Match(opening) {
			return source, "", position{1, 1}.errorf("", "this is %s, which is not RDF; convert it with ROBOT (robot convert --input FILE --output FILE.ttl), "+
				"or save it as Turtle in Protégé", syntax.name)
		}
	}
	if turtleOpening.Match(opening) {
		return source, Turtle, nil
	}
	return source, RDFXML, nil
}
