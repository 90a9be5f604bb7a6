package actions

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology/contracts"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/wire"
)

// Stages returns every stage.
func Stages() []Stage {
	return []Stage{StageReadOnly, StageShadow, StageSupervised, StageApproved, StageAutonomous}
}

// maxThrows bounds the further reasons that a suspension lists. The audit log has them all.
const maxThrows = 20

// RoleOperator may throw the kill switch. Only an administrator may reset it.
const RoleOperator = "operator"

// ownControls returns the controls as they are stored, with the core's apart.
func (t *txn) ownControls() (Controls, error) {
	c := Controls{Stage: StageApproved, Stages: map[string]Stage{}, Shadow: map[string]Agreement{}}
	_, err := t.load(controlsKey, &c)
	return c, err
}

func (t *txn) controls() (Controls, error) {
	own, err := t.ownControls()
	return inEffect(own), err
}

// inEffect returns the stricter of an enclave's own controls and the core's.
func inEffect(own Controls) Controls {
	core := own.Core
	if core == nil {
		return own
	}
	stricter := func(a, b Stage) Stage {
		if slices.Index(Stages(), b) < slices.Index(Stages(), a) {
			return b
		}
		return a
	}
	c := own
	c.Stage, c.Stages, c.Suspension = stricter(own.Stage, core.Stage), map[string]Stage{}, cmp.Or(own.Suspension, core.Suspension)
	for _, named := range []map[string]Stage{own.Stages, core.Stages} {
		for action := range named {
			c.Stages[action] = stricter(cmp.Or(own.Stages[action], own.Stage), cmp.Or(core.Stages[action], core.Stage))
		}
	}
	return c
}

// storeControls stores a dataset's own controls, and logs their change.
func (t *txn) storeControls(own Controls, wasSuspended bool, event Event) error {
	event.Kind = KindControl
	if suspended := inEffect(own).Suspension != nil; suspended != wasSuspended {
		event.Suspended = &suspended
	}
	return cmp.Or(t.store(controlsKey, own), t.log(event, nil))
}

func stageOf(c *Controls, contract *contracts.Contract) Stage {
	if stage := cmp.Or(c.Stages[contract.Name], c.Stage); stage != StageAutonomous || contract.Reversible {
		return stage
	}
	return StageApproved
}

func checkRunning(c *Controls) error {
	if c.Suspension == nil {
		return nil
	}
	suspended := fault.New(fault.ActionsSuspended, "actions are suspended (%s); the owner of the kill switch is %s",
		cmp.Or(c.Suspension.Reason, "no reason was given"), c.Suspension.Owner)
	suspended.Retryable = true
	return suspended
}

func (t *txn) countShadowReview(r *record) error {
	c, err := t.ownControls()
	if err != nil {
		return err
	}
	tally := c.Shadow[r.Action]
	if (r.Decision.Outcome != policy.Deny) == (r.Review.Verb == Approve) {
		tally.Agreed++
	} else {
		tally.Disagreed++
	}
	c.Shadow[r.Action] = tally
	return t.store(controlsKey, c)
}

// Controls returns the present settings.
func (s Session) Controls(ctx context.Context) (Controls, error) {
	return inspect(ctx, s, (*txn).controls)
}

// SetStage sets the stage of an action, or with no action that of the dataset. No stage means the
// dataset's, or the default.
func (s Session) SetStage(ctx context.Context, action string, stage Stage) (Controls, error) {
	if stage != "" && !slices.Contains(Stages(), stage) {
		return Controls{}, fault.New(fault.InvalidArguments, "%q is not a stage: use %s, %s, %s, %s or %s",
			rdf.Excerpt(string(stage)), StageReadOnly, StageShadow, StageSupervised, StageApproved, StageAutonomous)
	}
	event := Event{Action: clip(action, maxLabelBytes), Note: "set the stage to " + cmp.Or(string(stage), "the default")}
	return s.changeControls(ctx, policy.RoleAdmin, event, func(t *txn, c *Controls) error {
		switch {
		case action == "":
			c.Stage = cmp.Or(stage, StageApproved)
			return nil
		case stage == "" && c.Stages[action] != "":
			delete(c.Stages, action)
			return nil
		}
		contract, err := t.Contracts.Get(action)
		if err == nil && stage == StageAutonomous && !contract.Reversible {
			return fault.New(fault.InvalidArguments, "%s is not reversible, so it cannot be %s", action, stage)
		} else if stage != "" {
			c.Stages[action] = stage
		}
		return err
	})
}

// Suspend throws the kill switch. Once it returns no effect is committed for a new request and no
// try of a call begins. The outcomes of calls already made are still recorded. A switch that is thrown keeps its
// owner and reason, and notes the further ones.
func (s Session) Suspend(ctx context.Context, owner, reason string) (Controls, error) {
	if strings.TrimSpace(owner) == "" || len(owner) > maxLabelBytes || len(reason) > maxCommentBytes {
		return Controls{}, fault.New(fault.InvalidArguments, "the kill switch needs an owner of up to %d bytes, and takes a reason of up to %d",
			maxLabelBytes, maxCommentBytes)
	}
	event := Event{Note: fmt.Sprintf("suspend actions (owner %q, reason %q)", owner, reason)}
	return s.changeControls(ctx, RoleOperator, event, func(t *txn, c *Controls) error {
		throw := wire.Throw{Owner: owner, Reason: reason, Actor: t.actor.ID, Time: t.Time()}
		repeats := func(earlier wire.Throw) bool { return earlier.Owner == owner && earlier.Reason == reason }
		switch thrown := c.Suspension; {
		case thrown == nil:
			c.Suspension = &Suspension{Owner: owner, Reason: reason, Actor: throw.Actor, Time: throw.Time}
		case repeats(wire.Throw{Owner: thrown.Owner, Reason: thrown.Reason}) || slices.ContainsFunc(thrown.Also, repeats):
		default:
			thrown.Also = append(thrown.Also[max(0, len(thrown.Also)+1-maxThrows):], throw)
		}
		c.Suspension.ID = strconv.FormatUint(t.ledger.Events+1, 10) // that of the event which logs this
		return nil
	})
}

// Resume resets the kill switch, unless another actor has thrown it again, which this one may not have seen.
// Executing requests go on.
func (s Session) Resume(ctx context.Context) (Controls, error) { return s.ResumeIf(ctx, "") }

// ResumeIf is [Session.Resume] for the suspension with an ID. It lifts no other.
func (s Session) ResumeIf(ctx context.Context, id string) (Controls, error) {
	return s.changeControls(ctx, policy.RoleAdmin, Event{Note: "resume actions"}, func(t *txn, c *Controls) error {
		if c.Suspension == nil && inEffect(*c).Suspension != nil {
			return fault.New(fault.Forbidden, "the kill switch was thrown at the core: reset it there, then install a new bundle")
		}
		if err := checkSeen(c.Suspension, id, t.actor.ID); err != nil {
			return err
		}
		c.Suspension = nil
		return nil
	})
}

// checkSeen refuses to lift a suspension whose latest throw an actor may not know of. id may be empty.
func checkSeen(thrown *Suspension, id, actor string) error {
	if thrown == nil {
		return nil
	}
	latest := wire.Throw{Owner: thrown.Owner, Reason: thrown.Reason, Actor: thrown.Actor, Time: thrown.Time}
	if len(thrown.Also) > 0 {
		latest = thrown.Also[len(thrown.Also)-1]
	}
	if id == thrown.ID || id == "" && (len(thrown.Also) == 0 || latest.Actor == actor) {
		return nil
	}
	return withDetails(fault.New(fault.StaleVersion, "actions stay suspended, as %s threw the kill switch at %s (%s); to lift that too, resume with the ID %s",
		latest.Actor, latest.Time.Format(time.RFC3339), cmp.Or(latest.Reason, "no reason was given"), thrown.ID), thrown)
}

// SetRetention has arguments erased once they reach an age. Zero keeps them.
func (s Session) SetRetention(ctx context.Context, age time.Duration) (Controls, error) {
	if age != 0 && age < time.Second {
		return Controls{}, fault.New(fault.InvalidArguments, "arguments are kept for at least a second, or with 0 for ever")
	}
	return s.changeControls(ctx, policy.RoleAdmin, Event{Note: "set the retention of arguments to " + age.String()}, func(_ *txn, c *Controls) error {
		c.KeepArgumentsSeconds = int64(age / time.Second)
		return nil
	})
}

// changeControls changes the controls, if the actor has a role or is an administrator.
func (s Session) changeControls(ctx context.Context, role string, event Event, change func(*txn, *Controls) error) (Controls, error) {
	allowed := s.isAdmin() || s.actor.HasRole(role)
	s.urgent = allowed
	return commit(ctx, s, func(t *txn) (Controls, error) {
		c, err := t.ownControls()
		if err != nil {
			return c, err
		}
		if !allowed {
			return c, t.refuseForRole(role, event)
		}
		wasSuspended := inEffect(c).Suspension != nil
		if err := change(t, &c); err != nil {
			return c, err
		}
		return inEffect(c), t.storeControls(c, wasSuspended, event)
	})
}

// refuseForRole logs an attempt at what takes a role that the actor lacks.
func (t *txn) refuseForRole(role string, event Event) error {
	event.Kind, event.Error = KindRefusal, fault.Forbidden
	forbidden := fault.New(fault.Forbidden, "the role %s is needed to %s", role, event.Note)
	return cmp.Or(t.log(event, nil), error(committedError{forbidden}))
}
