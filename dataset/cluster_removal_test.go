package dataset

import (
	"errors"
	"io"
	"net/http"
	"os"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/onticdb/ontic/cluster"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/rafttest"
	"github.com/onticdb/ontic/raftstore/peer"
)

func TestRemovedMemberIsShutOutUntilItIsAddedAgain(t *testing.T) {
	t.Parallel()
	var authority rafttest.Cluster
	var listed atomic.Pointer[[]Member]
	roster := []Member{{Name: "n1", Raft: rafttest.FreeAddress(t)}, {Name: "n2", Raft: rafttest.FreeAddress(t)}}
	listed.Store(&roster)
	start := func(name string, members func() []Member) *Catalog {
		return open(t, t.TempDir(), Config{Cluster: &cluster.Settings{Credentials: authority.Credentials(t, name), Members: members}})
	}
	stays, leaves := start("n1", func() []Member { return *listed.Load() }), start("n2", func() []Member { return roster })
	rafttest.Retry(t, stays.Cluster.Ready)
	rafttest.Retry(t, leaves.Cluster.Ready)
	stays.inner.Node.Endpoint().HandleForwarded(http.NotFoundHandler())
	from, to := leaves.inner.Node.Endpoint(), peer.Peer{Name: "n1", Address: roster[0].Raft}
	export := func() error {
		stream, err := peer.CallStream(t.Context(), from, to, "export", cluster.CatalogShard+1)
		if err == nil {
			_, err = io.Copy(io.Discard, stream)
			err = errors.Join(err, stream.Close())
		}
		return err
	}
	rafttest.Retry(t, func() error {
		_, err := stays.Load(t.Context(), "d", loadOf(filler("p", 1)))
		return err
	})
	must(t, export())
	stream, err := from.Dial(t.Context(), to)
	must(t, err)
	defer stream.Close()

	rafttest.Retry(t, func() error { return stays.Cluster.RemoveMember(t.Context(), "n2") })
	listed.Store(new(roster[:1]))
	rafttest.Eventually(t, "both know of the removal", func() bool {
		_, others := stays.Cluster.Peers()
		return cluster.IsRemoved(leaves.Cluster.Ready()) && len(others) == 0
	})
	wantCode(t, export(), fault.Forbidden)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "/v1/datasets", nil)
	must(t, err)
	response, err := from.Forward(to, request)
	must(t, err)
	must(t, response.Body.Close())
	if response.StatusCode != http.StatusMisdirectedRequest {
		t.Errorf("a forwarded request got %s", response.Status)
	}
	_, err = stream.Write([]byte{1}) // A stream that is still served would wait for the rest of the frame.
	must(t, errors.Join(err, stream.SetReadDeadline(time.Now().Add(30*time.Second))))
	if _, err := io.Copy(io.Discard, stream); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Error("a Raft stream outlived the removal")
	}

	must(t, leaves.Close())
	must(t, stays.Cluster.AddMember(t.Context(), roster[1]))
	back := start("n2", func() []Member { return roster })
	rafttest.Retry(t, back.Cluster.Ready)
	if !slices.Contains(back.Names(), "d") {
		t.Error("the member came back without the dataset")
	}
}
