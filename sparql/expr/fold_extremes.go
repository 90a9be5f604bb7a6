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

	texts   textColumn
	rows    []int32
	held    value
	heldKey SortKey
}

// An extreme is the best value of a group so far.
type extreme struct {
	id graph.ID
	// key is nil until a comparison needs it, and is out of date unless hasKey is set. It is not made for an inline ID.
	key         *SortKey
	rank        rank
	fed, hasKey bool
	// waits says that a row of this batch is yet to be compared. Later ones wait too, so that the first wins a tie.
	waits bool
}

func (e *extremes) beats(order int) bool { return order != 0 && order > 0 == e.greatest }

func (e *extremes) addAll(f *feed) {
	env, x := e.account.env, f.argument
	if f.Groups == nil {
		if row, found := x.foremost(f.values, e.greatest); found {
			e.add(&e.states[0], x.at(row))
			return
		}
	}
	rows := e.decideUnread(f, x.ranks(f.values))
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
			if held := graph.TextOf(rdf.FromKey(e.keyOf(best).text)); held.Head == texts[i].Head && !e.beats(strings.Compare(texts[i].Value, held.Value)) {
				continue
			}
		}
		e.add(best, x.at(i))
	}
}

// decideUnread takes the rows that need no term to be read, and returns the others. A row that loses to its group's
// best need not wait, as the best only gets better.
func (e *extremes) decideUnread(f *feed, ranks []rank) []int32 {
	states, open := e.states, e.rows[:0]
	for row := range f.N {
		best, id := &states[f.group(row)], f.id(row)
		var r rank
		if ranks != nil {
			r = ranks[row]
		}
		var wins, decided bool
		switch {
		case r != 0 && best.rank != 0 && r != best.rank:
			wins, decided = r > best.rank == e.greatest, true
		case id != graph.None && (!best.fed || id == best.id):
			wins, decided = !best.fed, true
		case id.IsInline():
			order, compared := compareIDs(id, best.id, false)
			wins, decided = e.beats(int(order)), compared
		}
		if !decided || wins && (best.waits || id == graph.None) {
			open, best.waits = append(open, int32(row)), true
		} else if wins {
			best.id, best.rank, best.fed, best.hasKey = id, r, true, false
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

// add takes a value, or nil for an error.
func (e *extremes) add(best *extreme, v *value) {
	key := sortKeyOf(v)
	if best.fed && !e.beats(key.Compare(e.keyOf(best))) {
		return
	}
	if best.id, best.rank, best.fed, best.hasKey = graph.None, key.rank(), true, false; v != nil {
		best.id = v.asID()
	}
}

func (e *extremes) result(group int32, out *value) *value { return idOrError(e.at(group).id, out) }
