package vocab

import "github.com/onticdb/ontic/rdf"

// XSD is the namespace of XML Schema.
const XSD = "http://www.w3.org/2001/XMLSchema#"

// The terms of XML Schema.
var (
	XSDString             = rdf.IRI(XSD + "string")
	XSDBoolean            = rdf.IRI(XSD + "boolean")
	XSDDecimal            = rdf.IRI(XSD + "decimal")
	XSDInteger            = rdf.IRI(XSD + "integer")
	XSDFloat              = rdf.IRI(XSD + "float")
	XSDDouble             = rdf.IRI(XSD + "double")
	XSDDate               = rdf.IRI(XSD + "date")
	XSDTime               = rdf.IRI(XSD + "time")
	XSDDateTime           = rdf.IRI(XSD + "dateTime")
	XSDDateTimeStamp      = rdf.IRI(XSD + "dateTimeStamp")
	XSDDuration           = rdf.IRI(XSD + "duration")
	XSDDayTimeDuration    = rdf.IRI(XSD + "dayTimeDuration")
	XSDYearMonthDuration  = rdf.IRI(XSD + "yearMonthDuration")
	XSDGYear              = rdf.IRI(XSD + "gYear")
	XSDGYearMonth         = rdf.IRI(XSD + "gYearMonth")
	XSDGMonth             = rdf.IRI(XSD + "gMonth")
	XSDGMonthDay          = rdf.IRI(XSD + "gMonthDay")
	XSDGDay               = rdf.IRI(XSD + "gDay")
	XSDLong               = rdf.IRI(XSD + "long")
	XSDInt                = rdf.IRI(XSD + "int")
	XSDShort              = rdf.IRI(XSD + "short")
	XSDByte               = rdf.IRI(XSD + "byte")
	XSDUnsignedLong       = rdf.IRI(XSD + "unsignedLong")
	XSDUnsignedInt        = rdf.IRI(XSD + "unsignedInt")
	XSDUnsignedShort      = rdf.IRI(XSD + "unsignedShort")
	XSDUnsignedByte       = rdf.IRI(XSD + "unsignedByte")
	XSDPositiveInteger    = rdf.IRI(XSD + "positiveInteger")
	XSDNegativeInteger    = rdf.IRI(XSD + "negativeInteger")
	XSDNonPositiveInteger = rdf.IRI(XSD + "nonPositiveInteger")
	XSDNonNegativeInteger = rdf.IRI(XSD + "nonNegativeInteger")
	XSDAnyURI             = rdf.IRI(XSD + "anyURI")
	XSDHexBinary          = rdf.IRI(XSD + "hexBinary")
	XSDBase64Binary       = rdf.IRI(XSD + "base64Binary")
	XSDNormalizedString   = rdf.IRI(XSD + "normalizedString")
	XSDToken              = rdf.IRI(XSD + "token")
	XSDLanguage           = rdf.IRI(XSD + "language")
	XSDName               = rdf.IRI(XSD + "Name")
	XSDNCName             = rdf.IRI(XSD + "NCName")
	XSDNMTOKEN            = rdf.IRI(XSD + "NMTOKEN")
)
