package expr

import (
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
)

// concatenations is GROUP_CONCAT. A value that STR does not take makes its group's result an error.
type concatenations struct {
	groupStates[concatenation]
	separator string
	rows      []int32
	// firsts are the values that a batch adds a second to, and so has to read.
	firsts []graph.ID

	// later takes all further texts, by group, once the budget presses. They are added as each result is asked for.
	later groupRecords
	// given is the last result that was completed from later, whose text is no longer needed.
	given *concatenation
}

type concatenation struct {
	// only is the one value so far, if that is a plain string and so is the result itself.
	only          graph.ID
	key           []byte // of the resulting string; nil until needed
	begun, failed bool
}

func (c *concatenations) addAll(f *feed) {
	env, rows := c.account.env, c.rows[:0]
	maySpill := f.Groups != nil // A lone group's text has to fit anyway.
	for i := 0; i < f.N && env.err == nil; i++ {
		if state, id := c.at(f.group(i)), f.id(i); id.Kind() == rdf.KindString && !state.begun {
			state.only, state.begun = id, true
		} else {
			state.begun, rows = true, append(rows, int32(i))
		}
	}
	var texts []graph.Text
	if c.rows = rows; len(rows) >= minColumnRows {
		texts = f.argument.row.texts(f.argument.root, rows)
	}
	c.firsts = c.firsts[:0]
	for _, i := range rows {
		if only := c.states[f.group(int(i))].only; only != graph.None {
			c.firsts = append(c.firsts, only)
		}
	}
	env.snapshot.Prefetch(c.firsts)
	for _, i := range rows {
		text, ok := "", texts != nil && texts[i].Head != ""
		if ok {
			text = texts[i].Value
		} else if v := f.argument.at(int(i)); v != nil {
			text, ok = v.lexical()
		}
		group := f.group(int(i))
		if state := c.at(group); ok && maySpill && c.spills(state, text) {
			c.later.add(env, group, nil, []byte(text))
		} else {
			c.add(state, text, ok)
		}
		if env.err != nil {
			return
		}
	}
}

// spills reports whether a text must wait in later.
func (c *concatenations) spills(state *concatenation, text string) bool {
	env, size := c.account.env, len(state.key)+len(c.separator)+len(text)
	return c.later.sorter != nil || size > cap(state.key) && !env.Allows(c.account.bytes, size)
}

// complete adds to a group the texts that have waited, and drops the text of the group before.
func (c *concatenations) complete(group int32) {
	if c.given != nil {
		c.account.charge(-cap(c.given.key))
		c.given.key = nil
	}
	c.given = c.at(group)
	c.later.each(c.account.env, group, func(_, text []byte) { c.add(c.given, rdf.Borrow(text).Key(), true) })
}

func (c *concatenations) reset(groups int) int {
	c.later.reset()
	c.given = nil
	return c.groupStates.reset(groups)
}

func (c *concatenations) add(state *concatenation, text string, ok bool) {
	const firstSize = 64
	held := cap(state.key)
	if state.only != graph.None {
		state.key, state.only = c.account.env.AppendKey(make([]byte, 0, firstSize), state.only), graph.None
	}
	switch {
	case !ok || state.failed || !c.account.env.admitText(len(state.key)+len(c.separator)+len(text)):
		state.failed = true
	case state.key == nil:
		state.key = append(append(state.key, byte(rdf.KindString)), text...)
	default:
		state.key = append(append(state.key, c.separator...), text...)
	}
	if grown := cap(state.key) - held; grown != 0 {
		c.account.charge(grown)
	}
}

func (c *concatenations) result(group int32, out *value) *value {
	if c.later.sorter != nil {
		c.complete(group)
	}
	switch state := c.at(group); {
	case state.failed:
		return nil
	case state.only != graph.None:
		return out.setID(state.only)
	case state.key == nil:
		return out.setString("")
	default:
		return out.setTerm(rdf.Borrow(state.key))
	}
}
