package actions

import (
	"cmp"
	"context"
	"iter"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
)

const (
	defaultPage = 50
	maxPage     = 1000
	// maxExamined bounds the records read for one page, which may then be short and still have a cursor.
	maxExamined = 20_000
	// maxClockStep is the furthest that the clock is assumed to step back between two requests.
	maxClockStep = time.Hour
)

// Request returns a request that the actor made, or whose target the actor can see.
func (s Session) Request(ctx context.Context, id string) (*Request, error) {
	return inspect(ctx, s, func(t *txn) (*Request, error) {
		r, err := t.visibleRecord(id)
		if err != nil {
			return nil, err
		}
		return t.present(r)
	})
}

func pageSize(limit int) (int, error) {
	if limit < 0 || limit > maxPage {
		return 0, fault.New(fault.InvalidArguments, "the limit must be from 1 to %d", maxPage)
	}
	return cmp.Or(limit, defaultPage), nil
}

func checkState(state State) error {
	if state != "" && !slices.Contains(States(), state) {
		return fault.New(fault.InvalidArguments, "%q is not a state: use one of %v", rdf.Excerpt(string(state)), States())
	}
	return nil
}

// checkAction refuses an unknown action, so that a misspelt filter is not taken to prove that there are
// no requests. It is called only when a filter has found nothing, because an action that is no longer
// installed must still be found in its requests and events.
func (t *txn) checkAction(name string) (err error) {
	if name != "" {
		_, err = t.Contracts.Get(name)
	}
	return err
}

// Requests returns a page of the requests that the actor may read.
func (s Session) Requests(ctx context.Context, filter RequestFilter) (RequestPage, error) {
	limit, err := pageSize(filter.Limit)
	if err := cmp.Or(err, checkState(filter.State)); err != nil {
		return RequestPage{}, err
	}
	return inspect(ctx, s, func(t *txn) (RequestPage, error) {
		page := RequestPage{Requests: []*Request{}}
		v, err := t.reader()
		if err == nil {
			add := func(_ *record, request *Request) { page.Requests = append(page.Requests, request) }
			page.NextCursor, err = v.visit(requestQuery{RequestFilter: filter}, limit, add)
		}
		if err == nil && len(page.Requests) == 0 && filter.Cursor == "" && page.NextCursor == "" {
			err = t.checkAction(filter.Action)
		}
		return page, err
	})
}

// A requestQuery is a filter with what only a search of request objects can ask.
type requestQuery struct {
	RequestFilter
	since time.Time // the earliest creation
}

// visit passes on up to limit matching requests, newest first, and returns the cursor of the rest.
func (v *requestReader) visit(f requestQuery, limit int, use func(*record, *Request)) (cursor string, err error) {
	from := v.ledger.Requests
	if f.Cursor != "" {
		if from, err = strconv.ParseUint(f.Cursor, 10, 64); err != nil {
			return "", fault.New(fault.InvalidArguments, "the cursor is not one that a page of requests gave")
		}
	}
	if v.ledger.Requests == 0 {
		return "", nil
	}
	candidates, err := v.candidates(&f.RequestFilter, min(from, v.ledger.Requests))
	if err != nil {
		return "", err
	}
	examined := 0
	for number := range candidates {
		examined++
		if limit == 0 || examined > maxExamined {
			return strconv.FormatUint(number, 10), nil
		}
		r, err := v.recordAt(number)
		if err = cmp.Or(err, v.Context().Err()); err != nil {
			return "", err
		}
		if r.Created.Add(maxClockStep).Before(f.since) {
			break
		}
		if r.Created.Before(f.since) || !matches(f.Action, r.Action) || !matches(f.Actor, r.Actor) || !v.sees(r) {
			continue
		}
		request := v.show(r)
		if matches(f.State, request.State) && concerns(request, f.Object) {
			use(r, request)
			limit--
		}
	}
	return "", nil
}

// concerns reports whether an object, if one is named, is a request's target or is in the diff that is shown.
func concerns(request *Request, object string) bool {
	return matches(object, request.Object.ID) || slices.ContainsFunc(request.Diff, func(c Change) bool { return c.Object == object })
}

func matches[T ~string](wanted, actual T) bool { return wanted == "" || wanted == actual }

// candidates yields, from a number downwards, the requests that an index cannot rule out. It puts
// the filter's object ID in its usual form.
func (t *txn) candidates(f *RequestFilter, from uint64) (_ iter.Seq[uint64], err error) {
	var numbers []uint64
	switch {
	case f.Object != "":
		var node rdf.Term
		if node, err = t.Types.Node(f.Object); err == nil {
			f.Object = t.Types.ID(node)
			numbers, err = t.indexed(objectPrefix(node), afterAnyKey, math.MaxInt)
		}
	case f.State == NeedsApproval:
		numbers, err = t.indexed(expiryKeys, afterAnyKey, math.MaxInt)
	case f.State.Open():
		var holders []string
		holders, err = t.Holders()
		for _, id := range holders {
			numbers = append(numbers, numberOf(id))
		}
	default:
		return func(yield func(uint64) bool) {
			for from > 0 && yield(from) {
				from--
			}
		}, nil
	}
	slices.SortFunc(numbers, func(a, b uint64) int { return cmp.Compare(b, a) })
	return slices.Values(slices.DeleteFunc(numbers, func(number uint64) bool { return number > from })), err
}
