package traverse

import (
	"context"
	"encoding/json"
	"strconv"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
)

// Gizmo runs a script of Gizmo chains and returns {"result": [...]}. Refusals are *fault.Error.
func Gizmo(ctx context.Context, snapshot *graph.Snapshot, script string, options Options) (json.RawMessage, error) {
	outputs, err := parseGizmo(script, options)
	if err != nil {
		return nil, err
	}
	r := newTraversal(ctx, snapshot, options)
	answer := &resultList{traversal: r, json: []byte(`{"result":[`)}
	for _, o := range outputs {
		answer.add(o)
	}
	return r.finish(append(answer.json, "]}"...))
}

// An output is a chain with the call that ends it.
type output struct {
	chain chain
	form  outputForm
	limit int
}

type outputForm uint8

const (
	asObjects outputForm = iota + 1
	asValues
	asCount
)

type resultList struct {
	*traversal
	json  []byte
	count int
}

func (l *resultList) add(o output) {
	found := page(o.chain.evaluate(l.traversal), 0, o.limit)
	if o.form == asCount {
		total := 0
		for range found {
			total++
		}
		l.json = strconv.AppendInt(l.separated(), int64(total), 10)
		return
	}
	for w := range found {
		before := len(l.json)
		if o.form == asValues {
			l.json = l.appendNode(l.separated(), w.node)
		} else {
			l.json = l.appendRow(l.separated(), w)
		}
		if !l.charge(len(l.json) - before) {
			return
		}
	}
}

func (l *resultList) separated() []byte {
	if l.count++; l.count > 1 {
		return append(l.json, ',')
	}
	return l.json
}

func (l *resultList) appendRow(dst []byte, w row) []byte {
	start := len(dst)
	dst = l.appendNode(append(dst, `{"id":`...), w.node)
	for t := w.compacted().tags; t != nil && int64(len(dst)-start) <= l.budget.Limit; t = t.earlier {
		dst = l.appendNode(append(rdf.AppendQuoted(append(dst, ','), t.name), ':'), t.node)
	}
	return append(dst, '}')
}
