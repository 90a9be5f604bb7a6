package imports

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

func importing(from, to string) rdf.Quad {
	return rdf.Quad{S: rdf.IRI(from), P: vocab.OWLImports, O: rdf.IRI(to)}
}

func TestResolveFollowsChainsAndCycles(t *testing.T) {
	documents := map[string][]rdf.Quad{
		"urn:b": {importing("urn:b", "urn:c"), importing("urn:b", "urn:absent")},
		"urn:c": {importing("urn:c", "urn:b#"), importing("urn:c", vocab.SH)},
	}
	pending := []rdf.Quad{importing("urn:a", "urn:b")}
	unread := func() (quads []rdf.Quad, _ error) {
		quads, pending = pending, nil
		return quads, nil
	}
	var added []string
	quads, err := Resolve(unread, func(iri rdf.Term) (bool, error) {
		document, found := documents[iri.Value()]
		if found {
			pending, added = append(pending, document...), append(added, iri.Value())
		}
		return found, nil
	})
	require.NoError(t, err)
	require.Equal(t, []string{"urn:b", "urn:c"}, added)
	require.Equal(t, []rdf.Term{rdf.IRI("urn:absent")}, Missing(quads))

	pending = documents["urn:b"]
	unreadable := errors.New("unreadable")
	_, err = Resolve(unread, func(rdf.Term) (bool, error) { return false, unreadable })
	require.ErrorIs(t, err, unreadable)
}
