// Package objects presents a graph as typed objects. Classes are the object types, property shapes
// are their properties and links, and there is no other schema. Objects live in the union of all
// graphs, as they do for validation.
//
// [NewSchema] derives a [Schema], with each [Type] and [Field], from one ontology version. A [View]
// joins a schema to one reader's snapshot and answers requests with JSON of bounded size.
// [Schema.Apply] turns JSON into changes to a transaction.
//
// A search parses its [Filter] into a tree of conditions (filter.go), which has two evaluators that
// must agree: a translation to SPARQL algebra (query.go), and a [Matcher] that tests single nodes.
// To fill a page, the query takes turns with a scan in the wanted order, and the first to finish
// answers (topk.go, ordered_scan.go). Searches by text or vector are ranked instead (ranked.go).
package objects
