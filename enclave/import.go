package enclave

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/enclave/bundle"
	"github.com/onticdb/ontic/enclave/crdt"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology/objects"
)

// maxIDBytes bounds the names in a delta's actions, which the core stores whatever it decides.
const maxIDBytes = 4096

// A Delta is an enclave's archive, as the core is given it.
type Delta struct {
	Archive   io.Reader
	Signature []byte
	// DryRun has the import report what it would do, and change nothing.
	DryRun bool
}

// Import verifies an enclave's delta, replays its actions as proposals and merges its annotations.
// An action is judged once, however often and in whatever order deltas bring it.
func (s *Service) Import(ctx context.Context, d *dataset.Dataset, service *actions.Service, delta Delta) (report Report, err error) {
	if s.config.Name != "" {
		return Report{}, s.errNotCore()
	}
	var keyFiles []string
	for _, terms := range s.config.Enclaves {
		if terms.Dataset == d.Name() {
			keyFiles = append(keyFiles, terms.DeltaKeys...)
		}
	}
	accept := func(v *bundle.Verified) error { return s.checkSender(v, d) }
	err = s.receive(delta.Archive, delta.Signature, keyFiles, accept, func(f *bundle.Folder) error {
		im := &deltaImport{
			replay: s.newReplay(d, service, f.Enclave), delta: f, judged: map[string]Fate{}, common: map[snapshotSource]uint64{}, awaited: map[string]bool{},
			report: Report{Enclave: f.Enclave, Actions: []Fate{}, DryRun: delta.DryRun},
		}
		if delta.DryRun {
			rehearsal, err := d.Rehearse(ctx)
			if err != nil {
				return err
			}
			defer rehearsal.Close()
			im.core = rehearsal
		}
		err := im.run(ctx, s)
		report = im.report
		return err
	})
	if report.WentBack && !report.DryRun {
		s.config.Logger.Warn("the core lacks what it once told an enclave, as after a restore: send it a bundle", "enclave", report.Enclave, "dataset", d.Name())
	}
	return report, err
}

// checkSender refuses a delta unless it is signed by the enclave that it claims to be from.
func (s *Service) checkSender(v *bundle.Verified, d *dataset.Dataset) error {
	terms := s.config.Enclaves[v.Enclave]
	keys, err := bundle.ReadPublicKeys(terms.DeltaKeys)
	switch {
	case err != nil:
		return errKeys(err)
	case v.Kind != bundle.Delta:
		return fault.New(fault.Untrusted, "the file is not a delta")
	case !slices.ContainsFunc(keys, v.SignedBy):
		return fault.New(fault.Untrusted, "the delta claims to be from enclave %.200q, but key %s is not one of its keys", v.Enclave, v.Key)
	case v.Dataset != d.Name() || terms.Dataset != d.Name():
		return fault.New(fault.Untrusted, "the delta is not for dataset %q", d.Name())
	}
	for _, part := range v.Parts {
		if !slices.Contains([]string{actionsPart, lineagesPart, annotationsPart}, part.Path) {
			return fault.New(fault.Untrusted, "a delta may hold only actions and annotations, and this one holds %q", part.Path)
		}
	}
	return nil
}

// A deltaImport is the work on one delta.
type deltaImport struct {
	*replay
	delta  *bundle.Folder
	report Report
	// judged has the fates of the delta's actions that were judged before, by ID.
	judged map[string]Fate
	// common has, for each source, the latest commit of it that the core has.
	common map[snapshotSource]uint64
	// awaited has the IDs of the objects that an undecided action of the delta creates.
	awaited map[string]bool
}

func (im *deltaImport) run(ctx context.Context, s *Service) error {
	// A first reading makes sure that an ill-formed delta changes nothing.
	if err := im.core.Inspect(ctx, im.survey); err != nil {
		return err
	}
	if err := readLines(im.delta, actionsPart, func(a *localAction) error { return im.take(ctx, a) }); err != nil {
		return err
	}
	return im.core.Inspect(ctx, func(tx *dataset.Tx) error {
		object, err := im.objections(tx)
		if err == nil {
			im.report.Annotations, err = s.mergeAnnotations(tx.Dataset(), im.delta, crdt.Judge{Object: object, DryRun: im.report.DryRun})
		}
		return err
	})
}

// survey reads the whole delta, and finds what the core already has of it.
func (im *deltaImport) survey(tx *dataset.Tx) error {
	place := func(l *lineage) (err error) {
		if _, placed := im.common[l.snapshotSource]; !placed {
			im.common[l.snapshotSource], err = l.commonCommit(tx)
			im.report.WentBack = im.report.WentBack || l.Dataset == spaceOf(tx.Dataset()) && im.common[l.snapshotSource] != l.Commit
		}
		return err
	}
	if err := readLines(im.delta, lineagesPart, place); err != nil {
		return err
	}
	err := readLines(im.delta, actionsPart, func(a *localAction) error {
		if err := a.check(); err != nil {
			return err
		}
		v, err := loadFate(tx, im.enclave, a.ID)
		if v.isJudged() {
			im.judged[a.ID] = v.Fate
		} else if a.Accepted && a.Source.Dataset != "" && a.Source.Dataset != spaceOf(tx.Dataset()) {
			im.judged[a.ID] = a.fate(Accepted) // by an earlier dataset of this name, which was dropped with all its data
		}
		return cmp.Or(err, place(&lineage{snapshotSource: a.Source}))
	})
	return cmp.Or(err, readLines(im.delta, annotationsPart, func(*crdt.Entry) error { return nil }))
}

func (a *localAction) check() error {
	unfit := func(name string) bool { return name == "" || len(name) > maxIDBytes }
	if _, listed := a.Follows[a.Object]; !listed || !actions.IsRequestID(a.ID) || slices.ContainsFunc([]string{a.Actor, a.Action, a.Object}, unfit) {
		return fault.New(fault.InvalidArguments, "the delta's action %.80q is not well-formed", a.ID)
	}
	return nil
}

func (im *deltaImport) take(ctx context.Context, a *localAction) (err error) {
	fate, judged := im.judged[a.ID]
	if a.Accepted && fate.Outcome == Accepted {
		return nil
	} else if a.Accepted {
		im.report.WentBack = true
		im.report.Forgotten++
	}
	if !judged {
		if common := im.common[a.Source]; common == a.Source.Commit {
			a.After = nil
		} else {
			a.Source = snapshotSource{Dataset: a.Source.Dataset, Commit: common}
		}
		var fresh bool
		if fate, fresh, err = im.judge(ctx, a); fresh {
			im.report.Judged++
		}
		if fresh && im.report.DryRun {
			fate.Request = "" // No request will have the ID.
		}
	}
	for _, id := range a.Created {
		im.awaited[id] = im.awaited[id] || fate.Outcome != Accepted && fate.Outcome != Refused
	}
	im.report.Actions = append(im.report.Actions, fate)
	return err
}

// objections returns the judge of the delta's annotations: the core takes only those by the enclave's actors, on
// objects that they can see.
func (im *deltaImport) objections(tx *dataset.Tx) (func(*crdt.Entry) *crdt.Objection, error) {
	installed, err := tx.Governance()
	if err != nil {
		return nil, err
	}
	views := map[string]objects.View{}
	for id := range im.terms.Actors {
		actor, err := im.terms.grantedActor(id)
		if err != nil {
			return nil, err
		}
		visible, err := tx.Visible(actor)
		if err != nil {
			return nil, err
		}
		views[id] = objects.View{Schema: installed.Types, Data: visible.Apply(tx.Snapshot())}
	}
	return func(e *crdt.Entry) *crdt.Objection {
		view, granted := views[e.Actor]
		switch {
		case e.Site != im.enclave || !granted:
			return &crdt.Objection{Reason: "the enclave may not speak for that writer", Final: e.Site == im.enclave}
		case isOfVisible(tx, view, e):
			return nil
		}
		if object, ok := parseIncarnation(e.Object); im.report.WentBack || ok && im.awaited[installed.Types.ID(object.node)] {
			return &crdt.Objection{Reason: "the core does not have its object yet, so a later delta will offer it again"}
		}
		return &crdt.Objection{Reason: "the actor can see no such object at the core", Final: true}
	}, nil
}
