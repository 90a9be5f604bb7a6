package fault

import (
	"context"
	"errors"
)

// Interrupted gives the bare error of a context its code, and returns any other error as it is.
func Interrupted(err error) error {
	if _, coded := errors.AsType[*Error](err); coded {
		return err
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return New(Timeout, "the request ran out of time and changed nothing (%w)", err)
	case errors.Is(err, context.Canceled):
		return New(Timeout, "the request was cancelled and changed nothing (%w)", err)
	default:
		return err
	}
}
