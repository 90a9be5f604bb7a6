// Package webhooktest receives webhooks in tests, and verifies them with the reference library.
package webhooktest

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/onticdb/ontic/internal/rafttest"
	"github.com/onticdb/ontic/wire"
)

// Secret is what a [Receiver] expects deliveries to be signed with.
const Secret = "whsec_c2VjcmV0IG9mIHRoZSB0ZXN0cyBvbmx5"

// A Post is a delivery that has been verified.
type Post struct {
	wire.Notification
	ID, Body string
}

// A Receiver fails its test on a bad signature, and on one event under two IDs or two events under one.
type Receiver struct {
	URL string
	// Status is what it answers, by default 204. It takes a post unless that is 300 or more.
	Status atomic.Int32

	t      testing.TB
	mu     sync.Mutex
	tried  []Post
	taken  []Post
	bodies map[string]string // by ID
}

// Start starts a receiver on loopback, until the test ends.
func Start(t testing.TB) *Receiver {
	r := &Receiver{t: t, bodies: map[string]string{}}
	r.Status.Store(http.StatusNoContent)
	server := httptest.NewServer(http.HandlerFunc(r.receive))
	t.Cleanup(server.Close)
	r.URL = server.URL
	return r
}

func (r *Receiver) receive(w http.ResponseWriter, request *http.Request) {
	body, err := io.ReadAll(request.Body)
	if err != nil { // The sender has been stopped.
		return
	}
	post := Post{ID: request.Header.Get("webhook-id"), Body: string(body)}
	verifier, _ := standardwebhooks.NewWebhook(Secret)
	if err := verifier.Verify(body, request.Header); err != nil || json.Unmarshal(body, &post.Notification) != nil {
		r.t.Errorf("%s: %v", body, err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for id, earlier := range r.bodies {
		if (id == post.ID) != (earlier == post.Body) {
			r.t.Errorf("%s was %s, and %s is %s", id, earlier, post.ID, post.Body)
		}
	}
	status := int(r.Status.Load())
	r.bodies[post.ID], r.tried = post.Body, append(r.tried, post)
	if status < http.StatusMultipleChoices {
		r.taken = append(r.taken, post)
	}
	w.WriteHeader(status)
}

// Tried waits until there have been so many posts, and returns all that there were.
func (r *Receiver) Tried(count int) []Post { return r.await(&r.tried, count) }

// Taken is [Receiver.Tried] for the posts that were taken.
func (r *Receiver) Taken(count int) []Post { return r.await(&r.taken, count) }

func (r *Receiver) await(list *[]Post, count int) (posts []Post) {
	r.t.Helper()
	rafttest.Eventually(r.t, "the webhooks arrive", func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		posts = slices.Clone(*list)
		return len(posts) >= count
	})
	return posts
}

// Types returns the types of some posts, in the order of their events.
func Types(posts []Post) (types []string) {
	slices.SortFunc(posts, func(a, b Post) int { return int(a.Data.Sequence) - int(b.Data.Sequence) })
	for _, post := range posts {
		types = append(types, post.Type)
	}
	return types
}
