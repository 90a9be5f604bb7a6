package ontology

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

// Change is what happened to a resource or a file.
type Change string

// The changes.
const (
	Added   Change = "added"
	Removed Change = "removed"
	Changed Change = "changed"
)

// Diff is the difference between two versions of an ontology.
type Diff struct {
	// Settings are the manifest's values and the prefixes.
	Settings  []SettingChange  `json:"settings"`
	Resources []ResourceChange `json:"resources"`
	Files     []FileChange     `json:"files"`
}

// SettingChange has an empty From or To where the setting is unset.
type SettingChange struct {
	Name string `json:"name"`
	From string `json:"from"`
	To   string `json:"to"`
}

// ResourceChange is a shape, class, property or other subject that differs.
type ResourceChange struct {
	// Subject is a prefixed name, or a blank node written out in brackets.
	Subject string `json:"subject"`
	Change  Change `json:"change"`
	// Removed and Added are a changed subject's predicates and objects, as in Turtle.
	Removed []string `json:"removed,omitempty"`
	Added   []string `json:"added,omitempty"`
}

// FileChange is a question, an action contract or a policy that differs.
type FileChange struct {
	Path   string `json:"path"`
	Change Change `json:"change"`
}

// Compare returns what changes from one version to another. from is nil before the first.
func Compare(from, to *Package) *Diff {
	if from == nil {
		from = &Package{}
	}
	d := &Diff{Settings: []SettingChange{}, Resources: compareResources(from, to), Files: []FileChange{}}
	before, after := from.settings(), to.settings()
	for _, name := range allKeys(before, after) {
		if before[name] != after[name] {
			d.Settings = append(d.Settings, SettingChange{name, before[name], after[name]})
		}
	}
	for _, path := range allKeys(from.files, to.files) {
		old, had := from.files[path]
		if text, has := to.files[path]; had != has || old != text {
			d.Files = append(d.Files, FileChange{path, changeOf(had, has)})
		}
	}
	return d
}

func allKeys(a, b map[string]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b)))))
}

func changeOf(had, has bool) Change {
	switch {
	case !had:
		return Added
	case !has:
		return Removed
	default:
		return Changed
	}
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
	c.Change = changeOf(old != nil, current != nil)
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

// maxListed is how many resources of each sort of change String lists.
const maxListed = 100

// String returns the difference as lines for people, marked + for added, - for removed and ~ for
// changed.
func (d *Diff) String() string {
	marks := map[Change]string{Added: "+", Removed: "-", Changed: "~"}
	var text strings.Builder
	for _, s := range d.Settings {
		values := slices.DeleteFunc([]string{s.From, s.To}, func(value string) bool { return value == "" })
		fmt.Fprintf(&text, "%s %s %s\n", marks[changeOf(s.From != "", s.To != "")], s.Name, strings.Join(values, " -> "))
	}
	counts := map[Change]int{}
	for _, r := range d.Resources {
		if counts[r.Change]++; counts[r.Change] <= maxListed {
			fmt.Fprintf(&text, "%s %s\n", marks[r.Change], r.Subject)
			writeLines(&text, "    - ", r.Removed)
			writeLines(&text, "    + ", r.Added)
		}
	}
	for _, change := range []Change{Added, Changed, Removed} {
		if counts[change] > maxListed {
			fmt.Fprintf(&text, "%s and %d more %s\n", marks[change], counts[change]-maxListed, change)
		}
	}
	for _, f := range d.Files {
		fmt.Fprintf(&text, "%s file %s\n", marks[f.Change], f.Path)
	}
	return cmp.Or(text.String(), "No differences.\n")
}

func writeLines(text *strings.Builder, mark string, lines []string) {
	for _, line := range lines {
		text.WriteString(mark + line + "\n")
	}
}
