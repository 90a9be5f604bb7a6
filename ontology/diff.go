package ontology

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/wire"
)

// Compare returns what changes from one version to another. from is nil before the first.
func Compare(from, to *Package) *Diff {
	if from == nil {
		from = &Package{}
	}
	d := &Diff{Settings: []SettingChange{}, Resources: compareResources(from, to), Files: []FileChange{}}
	before, after := from.settings(), to.settings()
	for _, name := range allKeys(before, after) {
		if before[name] != after[name] {
			d.Settings = append(d.Settings, SettingChange{Name: name, From: before[name], To: after[name]})
		}
	}
	for _, path := range allKeys(from.files, to.files) {
		old, had := from.files[path]
		if text, has := to.files[path]; had != has || old != text {
			d.Files = append(d.Files, FileChange{Path: path, Change: wire.ChangeOf(had, has)})
		}
	}
	return d
}

func allKeys(a, b map[string]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b)))))
}

func compareResources(from, to *Package) []ResourceChange {
	prefixes := new(rdf.Prefixes)
	for _, known := range []*rdf.Prefixes{to.prefixes, from.prefixes, vocab.Prefixes()} {
		prefixes.Merge(known)
	}
	before, after := newOutline(from.triples, prefixes), newOutline(to.triples, prefixes)
	subjects := before.roots(from.triples)
	maps.Copy(subjects, after.roots(to.triples))
	changes := []ResourceChange{}
	for subject := range subjects {
		if change, differs := compareSubject(subject, before, after); differs {
			changes = append(changes, change)
		}
	}
	slices.SortFunc(changes, func(a, b ResourceChange) int {
		return cmp.Or(cmp.Compare(a.Change, b.Change), strings.Compare(a.Subject, b.Subject))
	})
	return changes
}

func compareSubject(subject rdf.Term, before, after *outline) (c ResourceChange, differs bool) {
	old, current := before.about[subject], after.about[subject]
	if slices.Equal(old, current) {
		return c, false
	}
	c.Change = wire.ChangeOf(old != nil, current != nil)
	holder := after
	if c.Change == Removed {
		holder = before
	}
	c.Subject = string(holder.appendNode(nil, subject, map[rdf.Term]bool{}))
	if c.Change != Changed {
		return c, true
	}
	// A blank node that several subjects share is relabelled when they change, yet reads the same.
	removed, added := before.statements(without(old, current)), after.statements(without(current, old))
	c.Removed, c.Added = without(removed, whole(added)), without(added, whole(removed))
	return c, len(c.Removed)+len(c.Added) > 0
}

func (o *outline) statements(triples []rdf.Quad) (lines []string) {
	for _, t := range triples {
		lines = append(lines, string(o.appendStatement(nil, t, map[rdf.Term]bool{})))
	}
	slices.Sort(lines)
	return lines
}

// whole returns the lines that are too short to have been cut.
func whole(lines []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return len(line) > maxDescriptionBytes })
}

// without returns all less others, counting repeats.
func without[T comparable](all, others []T) (rest []T) {
	counts := make(map[T]int, len(others))
	for _, other := range others {
		counts[other]++
	}
	for _, item := range all {
		if counts[item]--; counts[item] < 0 {
			rest = append(rest, item)
		}
	}
	return rest
}
