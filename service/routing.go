package service

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/onticdb/ontic/cluster"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/sleep"
	"github.com/onticdb/ontic/raftstore/peer"
	"github.com/onticdb/ontic/wire"
)

const (
	// routingTimeout covers two or three elections.
	routingTimeout = 2500 * time.Millisecond
	routingPause   = 15 * time.Millisecond
)

// ErrElsewhere is in the error of a request that changed nothing because it is another member's to answer.
var ErrElsewhere = cluster.ErrElsewhere

// A Placement says which member of a cluster runs an operation.
type Placement int

// The placements. The last two need no quorum.
const (
	// OnReplica is any replica of the dataset. An operation that turns out to write calls [Node.MustLead].
	OnReplica Placement = iota + 1
	OnLeader
	// OnMember is the member that was asked, once its catalog is up to date.
	OnMember
	OnReplicaAlone
	OnMemberAlone
)

// An Operation is what the node must know of a request in order to admit and route it.
type Operation struct {
	Dataset   string // empty: the request is about the server
	Right     wire.Right
	Placement Placement
	// Safe says that the request can change nothing, so that it may be sent twice.
	Safe bool
	// Forwarded says that another member has sent it, and has counted it against the rate limits.
	Forwarded bool
	// Malformed says that it will be refused even if the caller has the right, so it needs no quorum.
	Malformed bool

	relaxed bool // It may read what one replica has.
}

// SetConsistency returns a context under which the operation's reads are only as recent as the caller
// asks. Either argument may be empty.
func (op *Operation) SetConsistency(ctx context.Context, level, minCommit string) (context.Context, error) {
	freshness := wire.Freshness{AtLeast: minCommit, Dataset: op.Dataset}
	switch {
	case level == "local" || level == "" && op.Placement == OnReplicaAlone:
		freshness.Local = true
	case level == "linearizable" || level == "" && minCommit == "":
		return ctx, nil
	case level != "":
		return ctx, fault.New(fault.InvalidArguments, "consistency is linearizable or local, not %q", level)
	}
	op.relaxed = true
	return dataset.WithFreshness(ctx, freshness), nil
}

// ReadLocally returns a context under which reads need no quorum.
func ReadLocally(ctx context.Context) context.Context {
	return dataset.WithFreshness(ctx, wire.Freshness{Local: true})
}

// need is what the operation asks of the member that answers it.
func (op *Operation) need() cluster.Need {
	switch {
	case op.Placement != OnLeader:
		return cluster.NeedsReplica
	case op.Right >= wire.ToWrite:
		return cluster.NeedsCreator
	default:
		return cluster.NeedsLeader
	}
}

// Admit authorizes the caller for an operation, and counts the request against the rate limits.
func (c *Caller) Admit(ctx context.Context, op Operation) error {
	if op.Right == wire.NoToken {
		return nil
	}
	refusal := c.authorizeFreshly(ctx, op)
	if op.Forwarded {
		return refusal
	}
	return c.node.rates.admit(c, refusal)
}

// authorizeFreshly checks the caller's right against a catalog that is recent enough.
func (c *Caller) authorizeFreshly(ctx context.Context, op Operation) (err error) {
	catalog, alone := c.node.catalog, op.relaxed || op.Placement >= OnReplicaAlone || op.Malformed
	switch {
	case !c.node.Clustered():
		return c.Authorize(ctx, op.Right, op.Dataset)
	case alone:
		err = catalog.Cluster.ConfirmIfPossible(ctx)
	case op.Placement == OnMember:
		err = catalog.Cluster.Refresh(ctx)
	default:
		err = catalog.Cluster.Confirm(ctx)
	}
	if err != nil {
		return err
	}
	refusal := c.Authorize(ctx, op.Right, op.Dataset)
	_, known := catalog.Options(op.Dataset)
	if refusal == nil && (known || op.Dataset == "") {
		return nil
	}
	// The token or the dataset may be newer than this member's catalog.
	if err := catalog.Cluster.Refresh(ctx); err != nil && !alone {
		return err
	}
	return c.Authorize(ctx, op.Right, op.Dataset)
}

// Clustered reports whether the node is a member of a cluster.
func (n *Node) Clustered() bool { return n.peers != nil }

// NeedsRouting reports whether an operation may be another member's to answer.
func (n *Node) NeedsRouting(op Operation) bool {
	return n.Clustered() && op.Placement != OnMember && op.Placement != OnMemberAlone
}

// An Attempt has a request answered by a member, which is this one if to is nil. It reports whether the
// request changed nothing, may fare better elsewhere and can be sent again.
type Attempt func(to *Member) (retry bool, err error)

// Route has an operation answered by the right member, and follows changes of leader.
func (n *Node) Route(ctx context.Context, op Operation, attempt Attempt) error {
	var deadline time.Time
	for need := op.need(); ; {
		to, err := n.locate(op.Dataset, need)
		if err != nil && op.relaxed && op.Placement == OnLeader {
			to, err = n.locate(op.Dataset, cluster.NeedsReplica) // It may only read, as a tool can.
		}
		retry := true
		if err == nil {
			retry, err = attempt(to)
		}
		if !retry {
			return err
		}
		if need == cluster.NeedsReplica && errors.Is(err, ErrElsewhere) && !op.Safe {
			need = cluster.NeedsLeader
			continue
		}
		if deadline.IsZero() {
			deadline = time.Now().Add(routingTimeout)
		}
		if !sleep.For(ctx, routingPause) {
			return ctx.Err()
		}
		if time.Now().After(deadline) || !op.relaxed && n.catalog.Cluster.Confirm(ctx) != nil { // no quorum, no election
			return err
		}
	}
}

// Accepts reports whether this member should answer an operation that another has forwarded. If not,
// the sender must look elsewhere: nothing is forwarded twice, so no request can go round in circles.
func (n *Node) Accepts(op Operation) bool {
	need := op.need()
	if op.relaxed {
		need = cluster.NeedsReplica
	}
	_, exists := n.catalog.Options(op.Dataset)
	return !exists || n.meets(op.Dataset, need)
}

// MustLead ends an operation that is about to write on a replica which does not lead. The request then
// goes to the leader, so the operation must have changed and sent nothing.
func (n *Node) MustLead(name string) error {
	if !n.meets(name, cluster.NeedsLeader) {
		return fault.New(fault.Unavailable, "%w", ErrElsewhere)
	}
	return nil
}

func (n *Node) meets(name string, need cluster.Need) bool {
	to, err := n.catalog.Cluster.Locate(name, need)
	return to == nil && err == nil
}

// ReplicaOf returns another member that holds a dataset, or nil if this one does.
func (n *Node) ReplicaOf(name string) (*Member, error) { return n.locate(name, cluster.NeedsReplica) }

func (n *Node) locate(name string, need cluster.Need) (*Member, error) {
	to, err := n.catalog.Cluster.Locate(name, need)
	if to == nil {
		return nil, err
	}
	return &Member{to.Name, n.peers, to}, nil
}

// A Member is another node of the cluster.
type Member struct {
	Name     string
	endpoint *peer.Endpoint
	peer     *peer.Peer
}

// Forward sends a request over the members' TLS. It must carry the caller's own credentials, which the
// other member checks again: no member speaks for an actor.
func (m *Member) Forward(r *http.Request) (*http.Response, error) {
	return m.endpoint.Forward(*m.peer, r)
}

// HandleForwarded sets what answers the requests that other members forward.
func (n *Node) HandleForwarded(handler http.Handler) {
	if n.Clustered() {
		n.peers.HandleForwarded(handler)
	}
}

// IsForwarded reports whether a request has come from another member.
func IsForwarded(r *http.Request) bool { return r.ProtoMajor == 2 && peer.Caller(r.Context()) != "" }
