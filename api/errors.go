package api

import (
	"context"
	"errors"
	"net/http"
	"os"
	"strconv"

	"github.com/labstack/echo/v4"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
)

// A statusError is a fault for which HTTP has a more exact status than its code's usual one.
type statusError struct {
	status int
	fault  *fault.Error
}

func (e *statusError) Error() string { return e.fault.Message }

func (e *statusError) Unwrap() error { return e.fault }

func badRequest(status int, format string, args ...any) error {
	return &statusError{status, fault.New(fault.InvalidArguments, format, args...)}
}

func statusOf(code fault.Code) int {
	switch code.Family() {
	case fault.SyntaxError, fault.InvalidArguments:
		return http.StatusBadRequest
	case fault.Unauthenticated:
		return http.StatusUnauthorized
	case fault.Forbidden, fault.Untrusted:
		return http.StatusForbidden
	case fault.NotFound:
		return http.StatusNotFound
	case fault.StaleVersion, fault.IdempotencyConflict, fault.VersionSkew, fault.AlreadyExists, fault.OutcomeUnknown:
		return http.StatusConflict
	case fault.HistoryExpired:
		return http.StatusGone
	case fault.TypeMismatch, fault.ShapeViolation, fault.PreconditionFailed, fault.LimitExceeded:
		return http.StatusUnprocessableEntity
	case fault.Unavailable, fault.ActionsSuspended, fault.StaleSource:
		return http.StatusServiceUnavailable
	case fault.ExecutionFailed:
		return http.StatusBadGateway
	case fault.Timeout:
		return http.StatusGatewayTimeout
	default:
		return http.StatusInternalServerError
	}
}

// describeError gives any error the shape that callers see. The text of an unexpected one can name
// the server's files, so it goes only to the log.
func describeError(err error, r *http.Request) (int, *fault.Error) {
	if known, ok := errors.AsType[*statusError](err); ok {
		return known.status, known.fault
	}
	if limit, ok := errors.AsType[*service.LimitError](err); ok && limit.RetryAfter > 0 {
		return http.StatusTooManyRequests, limit.Fault
	} else if ok {
		return http.StatusRequestEntityTooLarge, limit.Fault
	}
	known, ok := errors.AsType[*fault.Error](err)
	switch {
	case ok && known.Code != fault.Internal:
	case errors.Is(err, echo.ErrNotFound):
		known = fault.New(fault.NotFound, "there is no route %s; /openapi.json lists them", r.URL.EscapedPath())
	case errors.Is(err, echo.ErrMethodNotAllowed):
		return http.StatusMethodNotAllowed, fault.New(fault.InvalidArguments, "%s does not take %s", r.URL.EscapedPath(), r.Method)
	case errors.Is(err, context.DeadlineExceeded):
		known = fault.New(fault.Timeout, "the request ran past its time limit")
	case errors.Is(err, context.Canceled):
		known = fault.New(fault.Unavailable, "the request was cancelled before it finished")
	default:
		known = fault.New(fault.Internal, "the server failed; its log has the cause")
	}
	return statusOf(known.Code), known
}

// report is describeError, and logs the cause that the caller is not told.
func (s *Server) report(err error, r *http.Request) (int, *fault.Error) {
	status, failure := describeError(err, r)
	if failure.Code == fault.Internal && r.Context().Err() == nil {
		s.log.Error("request failed", "request", r.Header.Get(wire.RequestIDHeader), "method", r.Method, "path", r.URL.Path, "error", err)
	}
	return status, failure
}

func (s *Server) handleError(err error, c echo.Context) {
	r := c.Request()
	status, failure := s.report(err, r)
	if c.Response().Committed {
		// Closing without the last chunk is the one signal that no client takes for success.
		if r.Context().Err() == nil {
			s.log.Warn("answer broken off", "request", requestID(c), "path", r.URL.Path, "error", err)
		}
		if !r.ProtoAtLeast(1, 1) {
			resetConn(r.Context()) // without chunks, closing is how a whole answer ends
		}
		panic(http.ErrAbortHandler)
	}
	header := c.Response().Header()
	header.Del("Etag")
	header.Del("Location")
	switch status {
	case http.StatusUnauthorized:
		header["Www-Authenticate"] = challenges(&call{Context: c, server: s})
	case http.StatusTooManyRequests:
		limit, _ := errors.AsType[*service.LimitError](err) // No other error has this status.
		header.Set("Retry-After", strconv.Itoa(limit.RetryAfter))
	case http.StatusServiceUnavailable:
		header.Set("Retry-After", "1")
	}
	_ = sendJSON(c, status, failure) // fails only if the client has gone
}

func isTimeout(err error) bool { return errors.Is(err, os.ErrDeadlineExceeded) }
