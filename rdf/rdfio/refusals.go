package rdfio

import (
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

// The reasons for which every format refuses a term.
const (
	badIRI           = "an IRI cannot contain spaces, control characters or any of <>\"{}|^`\\"
	noBase           = "a relative IRI needs a base IRI"
	namespaceTooLong = "a base or a namespace is longer than 16 KiB"
	badLanguage      = "ill-formed language tag or base direction"
	taggedDatatype   = "this datatype is written as a language tag"
)

func needsLanguage(datatype rdf.Term) bool {
	return datatype == vocab.RDFLangString || datatype == vocab.RDFDirLangString
}
