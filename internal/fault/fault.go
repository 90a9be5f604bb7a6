// Package fault is the error that crosses the product's boundary: a stable code, a message and
// whether trying again can help.
package fault

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// Code names a kind of failure. Callers branch on it, so a code never changes its meaning.
type Code string

// The codes.
const (
	Unauthenticated  Code = "UNAUTHENTICATED"
	Forbidden        Code = "FORBIDDEN"
	NotFound         Code = "NOT_FOUND"
	AlreadyExists    Code = "ALREADY_EXISTS"
	HistoryExpired   Code = "HISTORY_EXPIRED"
	SyntaxError      Code = "SYNTAX_ERROR"
	InvalidArguments Code = "INVALID_ARGUMENTS"
	TypeMismatch     Code = "TYPE_MISMATCH"
	ShapeViolation   Code = "SHAPE_VIOLATION"
	StaleVersion     Code = "STALE_VERSION"
	LimitExceeded    Code = "LIMIT_EXCEEDED"
	Timeout          Code = "TIMEOUT"
	Unavailable      Code = "UNAVAILABLE"
	Internal         Code = "INTERNAL"

	IdempotencyConflict Code = "IDEMPOTENCY_CONFLICT"
	VersionSkew         Code = "VERSION_SKEW"
	ActionsSuspended    Code = "ACTIONS_SUSPENDED"
	// StaleSource is a source that lags by more than an action's contract allows.
	StaleSource Code = "STALE_SOURCE"
	// PreconditionFailed is the family of the codes that [Precondition] makes.
	PreconditionFailed Code = "PRECONDITION_FAILED"
	// ExecutionFailed and OutcomeUnknown say why an action request ended as it did.
	ExecutionFailed Code = "EXECUTION_FAILED"
	OutcomeUnknown  Code = "OUTCOME_UNKNOWN"
	// Untrusted is a bundle or delta whose signature, content or address is not acceptable.
	Untrusted Code = "UNTRUSTED"
)

// Precondition returns the code for the failure of a named precondition.
func Precondition(name string) Code { return PreconditionFailed + ":" + Code(name) }

// Family returns the code without the name that may follow it.
func (c Code) Family() Code {
	family, _, _ := strings.Cut(string(c), ":")
	return Code(family)
}

// Inconclusive reports whether a failure with this code says nothing about the request itself, which
// may even have been carried out.
func (c Code) Inconclusive() bool { return c == Unavailable || c == Timeout || c == Internal }

// Error is a failure as callers see it.
type Error struct {
	Code      Code            `json:"code"`
	Message   string          `json:"message"`
	Retryable bool            `json:"retryable"`
	Details   json.RawMessage `json:"details"`

	cause error
}

// New returns an error with a message formatted as by fmt.Errorf, %w included.
func New(code Code, format string, args ...any) *Error {
	cause := fmt.Errorf(format, args...)
	return &Error{Code: code, Message: cause.Error(), Retryable: code == Unavailable || code == StaleSource, cause: cause}
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.cause }

// Is reports whether err is an Error with this code.
func Is(err error, code Code) bool {
	known, ok := errors.AsType[*Error](err)
	return ok && known.Code == code
}
