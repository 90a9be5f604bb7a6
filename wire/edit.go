package wire

import (
	"encoding/json"

	"github.com/onticdb/ontic/internal/fault"
)

// An Edit changes one object. An [Object] as it was read is a put that changes nothing.
type Edit struct {
	Op   Op     `json:"op,omitempty"`
	Type string `json:"type"`
	ID   string `json:"id"`
	// Version, if set, is the version that the object must have, or 0 if it must not exist.
	Version    *uint64                    `json:"version,omitempty"`
	Properties map[string]json.RawMessage `json:"properties,omitempty"`
	Links      map[string]json.RawMessage `json:"links,omitempty"`
	// Truncated names fields to leave as they are, because a read did not give them whole.
	Truncated []string `json:"truncated,omitempty"`
	// ReadAt is ignored, so that what a tool or a command has read can be sent back. Version is what guards an edit.
	ReadAt string `json:"read_at,omitempty"`
}

// Address completes an edit that was read from a body, with what a path or a command line says.
func (e *Edit) Address(op Op, typeName, id string) error {
	switch {
	case e.Op != "" && e.Op != op || e.Type != "" && e.Type != typeName || e.ID != "" && e.ID != id:
		return fault.New(fault.InvalidArguments, "the JSON names another type, id or op than the request")
	case op != OpDelete && e.Properties == nil && e.Links == nil:
		return fault.New(fault.InvalidArguments, `the JSON must be {"properties": {...}, "links": {...}}, with one of them at least`)
	}
	e.Op, e.Type, e.ID = op, typeName, id
	return nil
}

// Op is a kind of edit.
type Op string

// The kinds of edit. The empty Op is OpPut.
const (
	// OpPut creates an object, or replaces all the fields that its type declares.
	OpPut Op = "put"
	// OpPatch sets the fields that it names on an existing object. Null or [] clears one.
	OpPatch Op = "patch"
	// OpDelete removes all that is said about an object, and the links to it.
	OpDelete Op = "delete"
)

// ObjectsResult is the answer to a batch of edits.
type ObjectsResult struct {
	Result
	// Objects has the outcome of each edit.
	Objects []EditedObject `json:"objects"`
}

// An EditedObject is an object as a batch left it.
type EditedObject struct {
	ID   string `json:"id"`
	Type string `json:"type"`
	// Version is 0 after a delete.
	Version uint64 `json:"version,omitempty"`
	Created bool   `json:"created,omitempty"`
	Deleted bool   `json:"deleted,omitempty"`
}

// EditBatch is the body of POST /objects.
type EditBatch struct {
	Edits []Edit `json:"edits"`
}

// WrittenObject is the answer to a write to one object.
type WrittenObject struct {
	EditedObject
	// Write is what every write answers.
	Write Result `json:"write"`
}
