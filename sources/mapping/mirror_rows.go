package mapping

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/onticdb/ontic/internal/sized"
	"github.com/onticdb/ontic/internal/slab"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sources/table"
)

// A mirroredRow packs its key and then, for each column, a byte and a text. The byte is 0 for null, and
// otherwise 1 more than the place of the datatype.
type mirroredRow struct {
	table  int32    // -1 if the place is free
	packed slab.Ref // zero if the row came later
}

func (r *mirroredRow) isFilled() bool { return r.packed != slab.Ref{} }

// laterRowBytes is about what a row that came later takes, beside what it packs.
const laterRowBytes = 64

func (x *Mirror) tableOf(id int32) *mirroredTable {
	if place := x.rows.At(id).table; place >= 0 {
		return x.ordered[place]
	}
	return nil
}

func (x *Mirror) split(id int32) (key string, values []byte) {
	var packed []byte
	if r := x.rows.At(id); r.isFilled() {
		packed = x.filling.At(r.packed)
	} else {
		packed = x.later[id]
	}
	field, values := sized.Cut(packed)
	return rdf.Borrow(field).Key(), values
}

func (x *Mirror) discard(id int32) {
	if packed, cameLater := x.later[id]; cameLater {
		x.laterBytes -= int64(len(packed)) + laterRowBytes
		delete(x.later, id)
	}
	x.tableOf(id).count--
	*x.rows.At(id), x.free = mirroredRow{table: -1}, append(x.free, id)
}

func (x *Mirror) store(t *mirroredTable, key string, values []table.Value) (id int32) {
	var space [256]byte
	packed := sized.Append(space[:0], key)
	for _, v := range values {
		place := slices.Index(x.datatypes, v.Datatype)
		if place < 0 {
			place, x.datatypes = len(x.datatypes), append(x.datatypes, v.Datatype)
		}
		if v.Null {
			place = -1
		}
		packed = sized.Append(append(packed, byte(place+1)), v.Text)
	}
	if x.index == nil {
		id = x.rows.Append(mirroredRow{t.place, x.filling.Add(packed)})
	} else {
		id = x.storeLater(t, packed)
	}
	t.count, t.first, t.end = t.count+1, min(t.first, id), max(t.end, id+1)
	return id
}

func (x *Mirror) storeLater(t *mirroredTable, packed []byte) (id int32) {
	if last := len(x.free) - 1; last >= 0 {
		id, x.free = x.free[last], x.free[:last]
	} else {
		id = x.rows.Append(mirroredRow{})
	}
	x.rows.At(id).table, x.later[id] = t.place, slices.Clone(packed)
	x.laterBytes += int64(len(packed)) + laterRowBytes
	return id
}

// unpack returns a row's values in some space. They stay valid, since a packed row is never changed.
func (x *Mirror) unpack(id int32, space []table.Value) []table.Value {
	values := space[:0]
	if values == nil {
		values = []table.Value{}
	}
	for _, rest := x.split(id); len(rest) > 0; {
		tag := rest[0]
		var text []byte
		if text, rest = sized.Cut(rest[1:]); tag == 0 {
			values = append(values, table.Value{Null: true})
		} else {
			values = append(values, table.Value{Text: rdf.Borrow(text).Key(), Datatype: x.datatypes[tag-1]})
		}
	}
	return values
}

// A mirrorSource has some of a mirror's rows.
type mirrorSource struct {
	mirror *Mirror
	chosen map[*LogicalSource][]int32 // nil for all
}

func (s mirrorSource) Open(_ context.Context, source *LogicalSource) (table.Rows, error) {
	t := s.mirror.tables[source]
	rows := &mirrorRows{mirror: s.mirror, table: t, ids: s.chosen[source]}
	if s.chosen == nil {
		rows.next, rows.end = t.first, t.end
	}
	return rows, nil
}

type mirrorRows struct {
	mirror *Mirror
	table  *mirroredTable
	// The rows with these IDs are still to come, and the table's from next up to end.
	ids       []int32
	next, end int32
	one       [1]int32
	last      int32
	values    []table.Value
}

func (r *mirrorRows) Next() ([]table.Value, error) {
	for ; len(r.ids) == 0 && r.next < r.end; r.next++ {
		if r.mirror.tableOf(r.next) == r.table {
			r.ids = append(r.one[:0], r.next)
		}
	}
	if len(r.ids) == 0 {
		return nil, io.EOF
	}
	r.last, r.ids = r.ids[0], r.ids[1:]
	r.values = r.mirror.unpack(r.last, r.values)
	return r.values, nil
}

func (r *mirrorRows) Position() string {
	key, _ := r.mirror.split(r.last)
	return fmt.Sprintf("%s, key %s", r.table.source, rdf.Excerpt(key))
}

func (*mirrorRows) Close() error { return nil }
