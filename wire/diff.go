package wire

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// OntologyDiff is the difference between two versions of an ontology.
type OntologyDiff struct {
	// Settings are the manifest's values and the prefixes.
	Settings  []SettingChange  `json:"settings"`
	Resources []ResourceChange `json:"resources"`
	Files     []FileChange     `json:"files"`
}

// String returns the difference as lines for people, marked + for added, - for removed and ~ for
// changed.
func (d *OntologyDiff) String() string {
	marks := map[ChangeKind]string{Added: "+", Removed: "-", Changed: "~"}
	var text strings.Builder
	for _, s := range d.Settings {
		values := slices.DeleteFunc([]string{s.From, s.To}, func(value string) bool { return value == "" })
		fmt.Fprintf(&text, "%s %s %s\n", marks[ChangeOf(s.From != "", s.To != "")], s.Name, strings.Join(values, " -> "))
	}
	counts := map[ChangeKind]int{}
	for _, r := range d.Resources {
		if counts[r.Change]++; counts[r.Change] <= maxListed {
			fmt.Fprintf(&text, "%s %s\n", marks[r.Change], r.Subject)
			writeLines(&text, "    - ", r.Removed)
			writeLines(&text, "    + ", r.Added)
		}
	}
	for _, change := range []ChangeKind{Added, Changed, Removed} {
		if counts[change] > maxListed {
			fmt.Fprintf(&text, "%s and %d more %s\n", marks[change], counts[change]-maxListed, change)
		}
	}
	for _, f := range d.Files {
		fmt.Fprintf(&text, "%s file %s\n", marks[f.Change], f.Path)
	}
	return cmp.Or(text.String(), "No differences.\n")
}

// ChangeKind is what happened to a resource or a file.
type ChangeKind string

// The changes.
const (
	Added   ChangeKind = "added"
	Removed ChangeKind = "removed"
	Changed ChangeKind = "changed"
)

// SettingChange has an empty From or To where the setting is unset.
type SettingChange struct {
	Name string `json:"name"`
	From string `json:"from"`
	To   string `json:"to"`
}

// ResourceChange is a shape, class, property or other subject that differs.
type ResourceChange struct {
	// Subject is a prefixed name, or a blank node written out in brackets.
	Subject string     `json:"subject"`
	Change  ChangeKind `json:"change"`
	// Removed and Added are a changed subject's predicates and objects, as in Turtle.
	Removed []string `json:"removed,omitempty"`
	Added   []string `json:"added,omitempty"`
}

// FileChange is a question, an action contract or a policy that differs.
type FileChange struct {
	Path   string     `json:"path"`
	Change ChangeKind `json:"change"`
}

// maxListed is how many resources of each sort of change String lists.
const maxListed = 100

func writeLines(text *strings.Builder, mark string, lines []string) {
	for _, line := range lines {
		text.WriteString(mark + line + "\n")
	}
}

// ChangeOf returns the change to something that the earlier version had, or the later one has, or both.
func ChangeOf(had, has bool) ChangeKind {
	switch {
	case !had:
		return Added
	case !has:
		return Removed
	default:
		return Changed
	}
}
