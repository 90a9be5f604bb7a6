package wire

import "time"

// An AnnotationTarget names an object.
type AnnotationTarget struct {
	Type string `json:"object_type"`
	ID   string `json:"object_id"`
}

// An Annotate is an edit of one object's annotations.
type Annotate struct {
	AnnotationEdit
	// IdempotencyKey, if set, makes a repeat of the edit at the same member change nothing.
	IdempotencyKey string `json:"idempotency_key,omitempty"`
}

// Annotations are an object's convergent state as one member knows it. They are not in the graph,
// so no precondition, policy or approval rule can read them.
type Annotations struct {
	ID   string `json:"id"`
	Type string `json:"type"`
	AnnotationState
	// Authority is "local" at an enclave.
	Authority string `json:"authority,omitempty"`
}

// An AnnotationEdit changes one object's state, all or nothing.
type AnnotationEdit struct {
	AddTags    []string `json:"add_tags,omitempty"`
	RemoveTags []string `json:"remove_tags,omitempty"`
	// Notes sets notes by name. An empty text erases one.
	Notes map[string]string `json:"notes,omitempty"`
	// Counters adds to counters by name. An amount may be negative.
	Counters map[string]int64 `json:"counters,omitempty"`
}

// AnnotationState is what the entries of one object amount to.
type AnnotationState struct {
	Tags     []string            `json:"tags"`
	Notes    map[string]NoteText `json:"notes"`
	Counters map[string]int64    `json:"counters"`
	// Refused, at an enclave, lists the edits made there that the core has refused, and that no longer count.
	Refused []RefusedAnnotation `json:"refused,omitempty"`
}

// A RefusedAnnotation is an actor's edit of one tag, note or counter.
type RefusedAnnotation struct {
	// Object is its ID, in a list that is not of one object.
	Object string    `json:"object,omitempty"`
	Kind   string    `json:"kind"`
	Name   string    `json:"name"`
	Actor  string    `json:"actor"`
	Time   time.Time `json:"time"`
	Reason string    `json:"reason"`
}

// NoteText is the latest text of a note, with who wrote it and where.
type NoteText struct {
	Text  string    `json:"text"`
	Actor string    `json:"actor"`
	Site  string    `json:"site"`
	Time  time.Time `json:"time"`
}

// MergedAnnotations counts what a merge did with the entries that it did not already have.
type MergedAnnotations struct {
	Changed int `json:"changed"`
	Refused int `json:"refused"`
	// Undone counts an enclave's own edits that a bundle has taken back, as the core refused them.
	Undone int `json:"undone,omitempty"`
	// Reason says why the first was refused.
	Reason string `json:"reason,omitempty"`
}
