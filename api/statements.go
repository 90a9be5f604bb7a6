package api

import (
	"context"
	"net/http"
	"strings"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
)

// The bounds of the statements about one node: for each predicate and direction, and in all.
const (
	maxStatementsAlike = 100
	maxStatementBytes  = 1 << 20
	maxOmissions       = 1000
)

// nodeStatements, unlike a query, can name a blank node.
func nodeStatements(c *call) error {
	node, err := parseNode(c.params.get("term"))
	if err != nil {
		return err
	}
	return runQuery(c, func(ctx context.Context, reader service.Reader) error {
		list := statementList{data: reader.Snapshot(), NodeStatements: wire.NodeStatements{Statements: []wire.Statement{}}}
		if id, known := list.data.Lookup(node); known {
			for _, pattern := range []graph.Quad{{S: id}, {O: id}} {
				if err := list.add(ctx, pattern); err != nil {
					return err
				}
			}
		}
		return sendJSON(c, http.StatusOK, list.NodeStatements)
	})
}

func parseNode(text string) (rdf.Term, error) {
	if label, blank := strings.CutPrefix(text, "_:"); blank && label != "" {
		return rdf.Blank(label), nil
	}
	if len(text) < 2 || text[0] != '<' || text[len(text)-1] != '>' || !rdf.IsValidIRI(text[1:len(text)-1]) {
		return rdf.Term{}, fault.New(fault.InvalidArguments, "term must be an IRI in angle brackets, or a blank node as _:label")
	}
	return rdf.IRI(text[1 : len(text)-1]), nil
}

type statementList struct {
	wire.NodeStatements
	data  *graph.Snapshot
	bytes int
}

// add lists the quads of every graph that have a pattern's subject, or its object.
func (l *statementList) add(ctx context.Context, pattern graph.Quad) error {
	listed, omission := map[graph.ID]int{}, map[graph.ID]int{}
	inverse := pattern.S == graph.None
	for _, pattern.G = range []graph.ID{graph.DefaultGraph, graph.AnyNamedGraph} {
		for q := range l.data.Match(pattern) {
			if err := ctx.Err(); err != nil {
				return err
			}
			switch place, omitting := omission[q.P]; {
			case inverse && q.S == q.O: // It is listed as leading from the node.
			case omitting:
				l.Omitted[place].Count++
			case listed[q.P] < maxStatementsAlike && l.bytes < maxStatementBytes:
				listed[q.P]++
				l.list(l.data.Decode(q))
			case len(l.Omitted) < maxOmissions:
				omission[q.P] = len(l.Omitted)
				l.Omitted = append(l.Omitted, wire.OmittedStatements{Predicate: l.data.Term(q.P).String(), Inverse: inverse, Count: 1})
			}
		}
	}
	return nil
}

func (l *statementList) list(q rdf.Quad) {
	s := wire.Statement{Subject: q.S.String(), Predicate: q.P.String(), Object: q.O.String()}
	if !q.G.IsZero() {
		s.Graph, s.Protected = q.G.String(), service.IsProtected(q.G)
	}
	l.Statements = append(l.Statements, s)
	l.bytes += len(s.Subject) + len(s.Predicate) + len(s.Object) + len(s.Graph)
}
