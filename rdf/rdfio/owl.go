package rdfio

import (
	"bufio"
	"errors"
	"io"
	"regexp"
)

// turtleOpening matches the starts of Turtle that no XML document has.
var turtleOpening = regexp.MustCompile(`^\x{FEFF}?\s*([@#A-Za-z_]|<\w+://)`)

// owlFormat tells the format of a file named .owl, as ontology editors save both RDF/XML and Turtle
// under that name. It returns the source from its start.
func owlFormat(source io.Reader) (io.Reader, Format) {
	const openingBytes = 1 << 10
	buffered := bufio.NewReader(source)
	opening, err := buffered.Peek(openingBytes)
	source = buffered
	if err != nil && !errors.Is(err, io.EOF) {
		source = failedSource{err}
	}
	if turtleOpening.Match(opening) {
		return source, Turtle
	}
	return source, RDFXML
}
