package peer_test

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"testing"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/rafttest"
	"github.com/onticdb/ontic/raftstore/peer"
)

func listen(t *testing.T, address string, credentials peer.Credentials) *peer.Endpoint {
	t.Helper()
	e, err := peer.Listen(address, credentials, nil)
	rafttest.Must(t, err)
	t.Cleanup(func() { rafttest.Must(t, e.Close()) })
	e.Start("disk", func(net.Conn) {})
	peer.Handle(e, "who", func(ctx context.Context, refuse bool) (string, error) {
		if refuse {
			return "", fault.New(fault.Forbidden, "no")
		}
		return peer.Caller(ctx), nil
	})
	return e
}

func TestBothEndsProveTheirNames(t *testing.T) {
	var ours, theirs rafttest.Cluster
	server := listen(t, "127.0.0.1:0", ours.Credentials(t, "a"))
	member, stranger := listen(t, "127.0.0.1:0", ours.Credentials(t, "b")), listen(t, "127.0.0.1:0", theirs.Credentials(t, "b"))
	a := peer.Peer{Name: "a", Address: server.Address(), ID: "disk"}
	if name, err := peer.Call[string](t.Context(), member, a, "who", false); name != "b" || err != nil {
		t.Fatalf("the caller is %q, %v", name, err)
	}
	if _, err := peer.Call[string](t.Context(), member, a, "who", true); !fault.Is(err, fault.Forbidden) {
		t.Errorf("a refusal arrived as %v", err)
	}
	if _, err := peer.Call[string](t.Context(), stranger, a, "who", false); !fault.Is(err, fault.Unavailable) {
		t.Errorf("a member of another cluster got %v", err)
	}
	for _, wrong := range []peer.Peer{{Name: "c", Address: a.Address}, {Name: "a", Address: a.Address, ID: "lost disk"}} {
		if _, err := member.Dial(t.Context(), wrong); err == nil {
			t.Errorf("a was taken for %+v", wrong)
		}
	}

	// A client without a certificate gets no answer to its greeting.
	conn, err := tls.Dial("tcp", a.Address, &tls.Config{InsecureSkipVerify: true})
	rafttest.Must(t, err)
	defer conn.Close()
	_, _ = conn.Write([]byte{'s', 0})
	if answer, _ := io.ReadAll(conn); len(answer) > 0 {
		t.Errorf("it was answered %q", answer)
	}
}

func TestIPv6Literal(t *testing.T) {
	probe, err := net.Listen("tcp", "[::1]:0")
	if err != nil {
		t.Skip("this host has no IPv6 loopback")
	}
	rafttest.Must(t, probe.Close())
	var cluster rafttest.Cluster
	e := listen(t, "[::1]:0", cluster.Credentials(t, "a"))
	if name, err := peer.Call[string](t.Context(), e, peer.Peer{Name: "a", Address: e.Address()}, "who", false); name != "a" {
		t.Fatal(err)
	}
}
