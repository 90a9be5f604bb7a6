package mapping_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/sources/mapping"
	"github.com/onticdb/ontic/sources/table"
)

const prefixes = `
PREFIX rr: <http://www.w3.org/ns/r2rml#>
PREFIX rml: <http://w3id.org/rml/>
PREFIX old: <http://semweb.mmlab.be/ns/rml#>
PREFIX ql: <http://semweb.mmlab.be/ns/ql#>
PREFIX csvw: <http://www.w3.org/ns/csvw#>
PREFIX ss: <http://www.dfki.uni-kl.de/~mschroeder/ld/ss#>
PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>
PREFIX : <e:>
`

func parse(t *testing.T, text string) *mapping.Mapping {
	m, err := mapping.ParseTurtle("m.ttl", "package:/m.ttl", prefixes+text)
	require.NoError(t, err)
	return m
}

func TestFaultsNameTheTriplesMapAndTheRemedy(t *testing.T) {
	const source, subject = `rr:logicalTable [ rr:tableName "t" ] ; `, `rr:subjectMap [ rr:template "e:{id}" ] ; `
	object := func(text string) string {
		return source + subject + `rr:predicateObjectMap [ rr:predicate :p ; rr:objectMap [ ` + text + ` ] ]`
	}
	file := func(text string) string { return subject + `rml:logicalSource [ ` + text + ` ]` }
	for text, want := range map[string]string{
		source + `rr:subjectmap [ rr:column "a" ]`:                                 "rr:subjectmap is not a property of a triples map; did you mean rr:subjectMap?",
		subject + `rr:logicalTabel [ rr:tableName "t" ]`:                           "did you mean rr:logicalTable?",
		source + subject + `rr:class :C`:                                           "rr:class belongs on a subject map, not on a triples map",
		source + `rr:subjectMap "e:{id}"`:                                          `"e:{id}" stands where a subject map is expected`,
		source + `rr:subjectMap [ rr:column "a" ; rr:class "C" ]`:                  `the class "C" must be an IRI`,
		source + subject + `rr:predicateObjectMap [ rr:predicate :p ]`:             "needs object or objectMap",
		source + subject + `rr:predicateObjectMap [ rr:object 1 ]`:                 "needs predicate or predicateMap",
		object(`rr:colum "a"`):                                                     "for :p: rr:colum is not a property of an object map; did you mean rr:column?",
		object(`rr:column "a" ; rr:dataType xsd:date`):                             "did you mean rr:datatype?",
		object(`rr:column "a" ; rr:datatype xsd:datetime`):                         "did you mean xsd:dateTime?",
		object(`rr:column "a" ; rr:datatype "xsd:date"`):                           "a datatype map cannot make a literal",
		object(`rr:column "a" ; rr:template "b"`):                                  "has both rr:column and rr:template; keep one",
		object(`rr:column :a`):                                                     "the value of rr:column must be a string",
		object(`rr:column "a" ; rr:language "en" ; rr:datatype :d`):                "has both rr:language and rr:datatype",
		object(`rr:column "a" ; rr:termType rr:IRI ; rr:language "en"`):            "cannot have a datatype or a language",
		object(`rr:column "a" ; rr:termType rr:Iri`):                               "rr:Iri is not a term type",
		object(`rr:template "e:{a"`):                                               "a { is not closed",
		object(`rr:template "e:{}"`):                                               "a reference is empty",
		object(`rr:parentTriplesMap <#Ordres>`):                                    "the parent <#Ordres> is not a triples map; did you mean <#Orders>?",
		object(`rr:parentTripleMap <#Orders>`):                                     "did you mean rr:parentTriplesMap?",
		object(`rr:parentTriplesMap <#Other>`):                                     "needs a joinCondition",
		object(`rr:parentTriplesMap <#Other> ; rr:joinCondition [ rr:child "a" ]`): "needs parent or parentMap",
		object(`rml:functionExecution []`):                                         "functions are not supported",
		file(`rml:source "a.xml" ; rml:referenceFormulation ql:XPath`):             "ql:XPath is not supported",
		file(`rml:source "a.json" ; rml:iterator "$["`):                            `"$[" is not a JSONPath`,
		file(`rml:source [ csvw:url "a" ; csvw:dialect [ csvw:header false ] ]`):   "csvw:header false is not supported",
		file(`rml:source [ csvw:url "a" ; csvw:dialect [ csvw:delimiter "||" ] ]`): "csvw:delimiter must be one character",
	} {
		_, err := mapping.ParseTurtle("m.ttl", "package:/m.ttl", prefixes+"<#Orders> "+text+` . <#Other> rr:logicalTable [ rr:tableName "u" ] ; rr:subject :s .`)
		assert.ErrorContains(t, err, "m.ttl: triples map <#Orders>: ", text)
		assert.ErrorContains(t, err, want, text)
	}
	_, err := mapping.ParseTurtle("m.ttl", "package:/m.ttl", `<a> <https://www.w3.org/ns/r2rml#subjectMap> [] .`)
	assert.ErrorContains(t, err, "there is no triples map")
}

func TestFilesAreDescribedAsPublishedMappingsDo(t *testing.T) {
	m := parse(t, `
:a rr:subject :s ; old:logicalSource [ old:referenceFormulation ql:CSV ;
	old:source [ csvw:url "a.csv" ; csvw:null "-" ; csvw:dialect [ csvw:delimiter ";" ; csvw:encoding "utf-8" ] ] ] .
:b rr:subject :s ; old:logicalSource [ old:referenceFormulation ql:Spreadsheet ; old:source [ ss:url "b.xlsx" ; ss:sheetName "Q1" ] ] .
:c rr:subject :s ; rml:logicalSource [ rml:source [ rml:root "in" ; rml:path "c.csv" ; rml:null "NULL", "n/a" ;
	rml:encoding rml:UTF-8 ; csvw:decimalChar "," ; csvw:format "dd.MM.yyyy" ] ] .
:d rr:subject :s ; rml:logicalSource [ rml:referenceFormulation rml:SQL2008Table ; rml:iterator "t" ; rml:source [ :jdbcDSN "jdbc:x" ] ] .
:e rr:subject :s ; old:logicalSource [ rr:tableName "t" ; old:source "ignored" ] .`)
	require.Len(t, m.Sources, 4)
	assert.Equal(t, table.Options{Delimiter: ';', Nulls: []string{"-"}}, m.Sources[0].Options)
	assert.Equal(t, `b.xlsx, sheet "Q1"`, m.Sources[1].String())
	assert.Equal(t, "in/c.csv", m.Sources[2].File)
	assert.Equal(t, table.Options{Nulls: []string{"NULL", "n/a"}, DecimalMark: ',', DateOrder: table.DayFirst}, m.Sources[2].Options)
	assert.Equal(t, "table t", m.Sources[3].String())
}
