package vocab

import "github.com/onticdb/ontic/rdf"

// XSD is the namespace of XML Schema.
const XSD = "http://www.w3.org/2001/XMLSchema#"

// The terms of XML Schema that Ontic names.
var (
	XSDString   = rdf.IRI(XSD + "string")
	XSDBoolean  = rdf.IRI(XSD + "boolean")
	XSDDecimal  = rdf.IRI(XSD + "decimal")
	XSDInteger  = rdf.IRI(XSD + "integer")
	XSDFloat    = rdf.IRI(XSD + "float")
	XSDDouble   = rdf.IRI(XSD + "double")
	XSDDate     = rdf.IRI(XSD + "date")
	XSDDateTime = rdf.IRI(XSD + "dateTime")
	XSDLong     = rdf.IRI(XSD + "long")
	XSDInt      = rdf.IRI(XSD + "int")
)
