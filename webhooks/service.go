// Package webhooks tells the operator's receivers of requests that wait or end, of the kill switch, and of
// sources that stop. Deliveries are signed as Standard Webhooks, and made at least once.
//
// The audit log is the outbox. Each dataset keeps a cursor in it for each webhook, as a control record
// (cursor.go), so a cursor is replicated and backed up with its events. On the dataset's leader, a sender reads
// on from the cursor (sender.go), makes messages of the events that are worth telling (message.go), and keeps
// them in a queue until they are taken (queue.go). All of a webhook's senders post through one receiver, which
// pauses them while it is unavailable (receiver.go). No write waits for any of this.
package webhooks

import (
	"context"
	"fmt"
	"log/slog"
	"slices"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/perdataset"
)

// A Service delivers the events of the datasets that this node leads. It is safe for concurrent use.
type Service struct {
	log       *slog.Logger
	receivers []*receiver
	senders   *perdataset.Group[[]*sender]
}

// New checks the endpoints of an enclave, or with "" those of the core, and reads their secrets. Give
// [Service.Subscribe] to the actions, and then start it.
func New(catalog perdataset.Catalog, endpoints []Endpoint, enclave string, log *slog.Logger) (*Service, error) {
	s := &Service{log: log}
	for i, endpoint := range endpoints {
		if endpoint.Enclave != enclave {
			continue
		}
		r, err := newReceiver(endpoint, log)
		if err != nil {
			return nil, fmt.Errorf("webhooks[%d]: %w", i, err)
		}
		if slices.ContainsFunc(s.receivers, func(other *receiver) bool { return other.Name == r.Name }) {
			return nil, fmt.Errorf("webhooks[%d] has the name of an earlier one, or its URL and no name: give them different names", i)
		}
		s.receivers = append(s.receivers, r)
	}
	s.senders = perdataset.New(catalog, s.newSenders)
	return s, nil
}

// Start starts the deliveries. Close the service before the catalog.
func (s *Service) Start() { s.senders.Start() }

// Close abandons the posts that are under way. The next start repeats them.
func (s *Service) Close() {
	s.senders.Close()
	for _, r := range s.receivers {
		r.client.CloseIdleConnections()
	}
}

func (s *Service) newSenders(ctx context.Context, d *dataset.Dataset) (senders []*sender, loops []func()) {
	for _, r := range s.receivers {
		if r.follows(d.Name()) {
			next := &sender{dataset: d, receiver: r}
			senders, loops = append(senders, next), append(loops, func() { next.run(ctx) })
		}
	}
	return senders, loops
}

// Tries returns the counts of each webhook, by name.
func (s *Service) Tries() map[string]Tries {
	tries := make(map[string]Tries, len(s.receivers))
	for _, r := range s.receivers {
		tries[r.Name] = r.counted()
	}
	return tries
}
