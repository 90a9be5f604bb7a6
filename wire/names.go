package wire

import (
	"encoding/json"
	"strings"

	"github.com/onticdb/ontic/internal/fault"
)

// Names is a list of fields, order keys or aggregates. In JSON it is an array, or one string with
// commas. An element may also be an object: {"field", "direction"} or {"op", "field"}.
type Names []string

// UnmarshalJSON reads any of the forms of Names.
func (n *Names) UnmarshalJSON(text []byte) error {
	*n = nil
	var elements []json.RawMessage
	if json.Unmarshal(text, &elements) != nil || elements == nil {
		elements = []json.RawMessage{text} // Anything but an array is a list of one.
	}
	for _, element := range elements {
		var list string
		var spelled map[string]string
		if json.Unmarshal(element, &list) == nil {
			*n = append(*n, SplitNames(list)...)
			continue
		}
		err := json.Unmarshal(element, &spelled)
		name, used := spelled["field"], 0
		for key, value := range spelled {
			if key == "field" || key == "op" || key == "as" || key == "direction" {
				used += min(len(value), 1)
			}
		}
		if err != nil || used == 0 || used != len(spelled) {
			quoted := strings.ToValidUTF8(string(element[:min(len(element), maxQuotedBytes)]), "")
			return fault.New(fault.InvalidArguments, `a list of names holds strings such as "region", "-total" or "sum(total)", not %s`, quoted)
		}
		if op := spelled["op"]; op != "" {
			name = op + "(" + name + ")"
		}
		if alias := spelled["as"]; alias != "" {
			name += AliasSeparator + alias
		}
		*n = append(*n, strings.TrimSpace(name+" "+spelled["direction"]))
	}
	return nil
}

// SplitNames reads a list with commas.
func SplitNames(list string) (names Names) {
	for name := range strings.SplitSeq(list, ",") {
		if name = strings.TrimSpace(name); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// AliasSeparator stands between an aggregate and the name given to it.
const AliasSeparator = " as "

// maxQuotedBytes bounds the part of a bad list that an error repeats.
const maxQuotedBytes = 120
