package expr

import (
	"strings"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
)

// extremes is MIN or MAX. Both follow ORDER BY, in which an error is lowest, and give the term as
// it was found.
type extremes struct {
	groupStates[extreme]
	greatest bool

	summaries summaryColumn
	texts     textColumn
	rows      []int32
	held      value
	heldKey   SortKey
}

// An extreme is the best value of a group so far.
type extreme struct {
	id graph.ID
	// key is nil until a comparison needs it, and is out of date unless hasKey is set. It is not made for an inline ID.
	key         *SortKey
	summary     graph.Summary
	fed, hasKey bool
	// waits says that a row of this batch is yet to be compared. Later ones wait too, so that the first wins a tie.
	waits bool
}

func (e *extremes) beats(order int) bool { return order != 0 && order > 0 == e.greatest }

func (e *extremes) addAll(f *feed) {
	env, x := e.account.env, f.argument
	rows := x.all[:f.N]
	if best := &e.states[0]; f.Groups == nil && best.fed && !best.id.IsInline() {
		rows = x.contenders(f.known, e.keyOf(best), e.greatest)
	}
	var summaries []graph.Summary
	if len(rows) >= minColumnRows && f.known != nil && isText(f.known[rows[0]].Kind()) {
		summaries = e.summaries.read(env, &x.row, f.known, rows, isText)
	}
	rows = e.decideUnread(f, rows, summaries)
	var texts []graph.Text
	if len(rows) >= minColumnRows && f.known != nil && !f.known[rows[0]].IsInline() {
		texts = e.texts.read(env, &x.row, f.known, rows, func(kind rdf.Kind) bool { return kind != rdf.KindTyped && kind != rdf.KindTriple })
	}
	for _, row := range rows {
		i := int(row)
		best, id := &e.states[f.group(i)], f.id(i)
		if best.waits = false; env.err != nil {
			return
		} else if texts != nil && texts[i].Head != "" && best.id.Kind() == id.Kind() {
			if held := graph.TextOf(rdf.FromKey(e.keyOf(best).text)); held.Head == texts[i].Head {
				if e.beats(strings.Compare(texts[i].Value, held.Value)) {
					best.id, best.summary, best.hasKey = id, summaryAt(summaries, row), false
				}
				continue
			}
		}
		if e.add(best, x.at(i)) {
			best.summary = summaryAt(summaries, row)
		}
	}
}

func summaryAt(summaries []graph.Summary, row int32) graph.Summary {
	if summaries == nil {
		return graph.Summary{}
	}
	return summaries[row]
}

// decideUnread takes the rows that need no term to be read, and returns the others. A row that loses to its group's
// best need not wait, as the best only gets better.
func (e *extremes) decideUnread(f *feed, rows []int32, summaries []graph.Summary) []int32 {
	if f.known == nil {
		return rows
	}
	states, open := e.states, e.rows[:0]
	for _, row := range rows {
		best, id, summary := &states[f.group(int(row))], f.known[row], summaryAt(summaries, row)
		var wins, decided bool
		if _, isInteger := id.Integer(); isInteger && (id^best.id).Kind() == rdf.KindNone {
			wins, decided = id != best.id && id > best.id == e.greatest, true
		} else if summary.IsKnown() && best.summary.IsKnown() && summary.Start() != best.summary.Start() {
			wins, decided = summary.Start() > best.summary.Start() == e.greatest, true
		} else if id != graph.None && (!best.fed || id == best.id) {
			wins, decided = !best.fed, true
		} else if id.IsInline() {
			order, compared := compareIDs(id, best.id, false)
			wins, decided = e.beats(int(order)), compared
		}
		if !decided || wins && best.waits {
			open, best.waits = append(open, row), true
		} else if wins {
			best.id, best.summary, best.fed, best.hasKey = id, summary, true, false
		}
	}
	e.rows = open
	return open
}

// keyOf returns the key of a group's best value so far. For an inline ID or an error that holds until the next call.
func (e *extremes) keyOf(best *extreme) *SortKey {
	if best.hasKey {
		return best.key
	}
	if e.heldKey = sortKeyOf(idOrError(best.id, &e.held)); best.id == graph.None || best.id.IsInline() {
		return &e.heldKey
	}
	if best.key == nil {
		best.key = new(SortKey)
		e.account.charge(sizeOf[SortKey]())
	}
	e.account.charge(len(e.heldKey.text) - len(best.key.text))
	*best.key, best.hasKey = e.heldKey, true
	best.key.text = strings.Clone(e.heldKey.text)
	return best.key
}

// add takes a value, or nil for an error, and reports whether that is now the best.
func (e *extremes) add(best *extreme, v *value) bool {
	if key := sortKeyOf(v); best.fed && !e.beats(key.Compare(e.keyOf(best))) {
		return false
	}
	if best.id, best.fed, best.hasKey = graph.None, true, false; v != nil {
		best.id = v.asID()
	}
	return true
}

func (e *extremes) result(group int32, out *value) *value { return idOrError(e.at(group).id, out) }
