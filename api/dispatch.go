package api

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/onticdb/ontic/cluster"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/sleep"
	"github.com/onticdb/ontic/raftstore/peer"
)

// The headers that say how recent a read must be. Parameters of the same meaning count first.
const (
	ConsistencyHeader = "Ontic-Consistency"
	MinCommitHeader   = "Ontic-Min-Commit"
)

const (
	// routingPatience covers two or three elections.
	routingPatience = 2500 * time.Millisecond
	routingPause    = 15 * time.Millisecond
)

// A site says which member of a cluster runs a route.
type site int

const (
	// byMethod is onReplica for a dataset's GET, onLeader for its other methods, and else onMember.
	byMethod site = iota
	// onReplica is any replica of the dataset. A handler that turns out to write calls mustLead.
	onReplica
	onLeader
	// onMember is the member that was asked, once its catalog is up to date.
	onMember
	// The last two need no quorum.
	onReplicaAlone
	onMemberAlone
)

// placed fills in what follows from a route's method and path.
func placed(routes []route) []route {
	for i := range routes {
		r := &routes[i]
		onDataset := strings.HasPrefix(r.path, datasetPath)
		switch {
		case r.runs != byMethod:
		case !onDataset:
			r.runs = onMember
		case r.method == http.MethodGet:
			r.runs = onReplica
		default:
			r.runs = onLeader
		}
		if r.takes == nil && r.method != http.MethodGet && r.need != nothing {
			r.handle = withoutBody(r.handle)
		}
		if onDataset && r.need < writeDataset {
			r.params = slices.Concat(r.params, []parameter{
				{"consistency", "linearizable (the default), or local: what the replica has, with no need of a quorum"},
				{"min-commit", "Read locally, but no older than this commit ID"},
			})
		}
	}
	return routes
}

// readFreshness makes the call's reads only as recent as the caller asks.
func (c *call) readFreshness(r *route) error {
	if c.name == "" || r.need >= writeDataset {
		return nil
	}
	level, f := c.option("consistency", ConsistencyHeader), dataset.Freshness{AtLeast: c.option("min-commit", MinCommitHeader), Dataset: c.name}
	switch {
	case level == "local" || level == "" && r.runs == onReplicaAlone:
		f.Local = true
	case level == "linearizable" || level == "" && f.AtLeast == "":
		return nil
	case level != "":
		return fault.New(fault.InvalidArguments, "consistency is linearizable or local, not %q", level)
	}
	c.relaxed = true
	c.SetRequest(c.Request().WithContext(dataset.WithFreshness(c.ctx(), f)))
	return nil
}

func (c *call) option(parameter, header string) string {
	if c.params.has(parameter) {
		return c.params.get(parameter)
	}
	if values := c.Request().Header[header]; values != nil {
		return values[0]
	}
	return ""
}

// mustLead ends a handler that is about to write on a replica which does not lead. The request then
// goes to the leader, so the handler must have changed and sent nothing.
func (c *call) mustLead() error {
	if to, err := c.server.catalog.Cluster.Locate(c.name, cluster.NeedsLeader); to != nil || err != nil {
		return fault.New(fault.Unavailable, "%w", cluster.ErrElsewhere)
	}
	return nil
}

// admitInCluster checks the caller's rights against a catalog that is recent enough.
func (s *Server) admitInCluster(c *call, r *route, badParameters error) error {
	alone := c.relaxed || r.runs >= onReplicaAlone || badParameters != nil
	var err error
	switch {
	case alone:
		err = s.catalog.Cluster.ConfirmIfPossible(c.ctx())
	case r.runs == onMember:
		err = s.catalog.Cluster.Refresh(c.ctx())
	default:
		err = s.catalog.Cluster.Confirm(c.ctx())
	}
	if err != nil {
		return err
	}
	refusal := c.authorize(r.need)
	if _, known := s.catalog.Options(c.name); refusal == nil && (known || c.name == "") {
		return nil
	}
	// The token or the dataset may be newer than this member's catalog.
	if err := s.catalog.Cluster.Refresh(c.ctx()); err != nil && !alone {
		return err
	}
	return c.authorize(r.need)
}

// dispatch has a dataset's route answered by the right member, and follows changes of leader.
func (s *Server) dispatch(c *call, r *route) error {
	need := cluster.NeedsReplica
	switch {
	case r.runs == onMember || r.runs == onMemberAlone:
		return r.handle(c)
	case r.runs == onLeader && r.need >= writeDataset:
		need = cluster.NeedsCreator
	case r.runs == onLeader:
		need = cluster.NeedsLeader
	}
	if c.forwarded {
		return s.answerForwarded(c, r, need)
	}
	body := newReplay(c)
	defer body.stop()
	var deadline time.Time
	for {
		elsewhere, err := s.attempt(c, r, need, body)
		if !elsewhere || !body.rewind() {
			return err
		}
		if need == cluster.NeedsReplica && errors.Is(err, cluster.ErrElsewhere) && !c.safe() {
			need = cluster.NeedsLeader
			continue
		}
		if deadline.IsZero() {
			deadline = time.Now().Add(routingPatience)
		}
		if !sleep.For(c.ctx(), routingPause) {
			return c.ctx().Err()
		}
		if time.Now().After(deadline) || !c.relaxed && s.catalog.Cluster.Confirm(c.ctx()) != nil { // no quorum, no election
			return err
		}
	}
}

// attempt reports whether the request changed nothing, and may fare better on another member.
func (s *Server) attempt(c *call, r *route, need cluster.Need, body *replay) (elsewhere bool, err error) {
	to, err := s.catalog.Cluster.Locate(c.name, need)
	if err != nil && c.relaxed && r.runs == onLeader {
		to, err = s.catalog.Cluster.Locate(c.name, cluster.NeedsReplica) // It may only read, as a tool can.
	}
	if err != nil {
		return true, err
	}
	if to != nil {
		return s.forward(c, *to, body)
	}
	params := c.params
	c.Request().Body = body.begin(0)
	err = r.handle(c)
	c.params = params
	return misplaced(c, err), err
}

func misplaced(c *call, err error) bool {
	return errors.Is(err, cluster.ErrElsewhere) && !c.Response().Committed
}

// answerForwarded never forwards again. It tells the sender to look elsewhere, so that no request
// can go round in circles.
func (s *Server) answerForwarded(c *call, r *route, need cluster.Need) error {
	if c.relaxed {
		need = cluster.NeedsReplica
	}
	_, exists := s.catalog.Options(c.name)
	if to, err := s.catalog.Cluster.Locate(c.name, need); !exists || to == nil && err == nil {
		if err := r.handle(c); !misplaced(c, err) {
			return err
		}
	}
	return c.NoContent(http.StatusMisdirectedRequest)
}

// safe reports whether the request can change nothing, so that it may be sent twice.
func (c *call) safe() bool {
	r := c.Request()
	return r.Method == http.MethodGet || r.Method == http.MethodHead || strings.HasPrefix(r.Header.Get("Content-Type"), QueryType)
}

// fromMember reports whether another member has forwarded the request.
func fromMember(r *http.Request) bool { return r.ProtoMajor == 2 && peer.Caller(r.Context()) != "" }
