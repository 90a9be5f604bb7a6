package enclave

import (
	"context"
	"errors"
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

// Import verifies an enclave's delta, replays its actions as proposals and merges its annotations.
// An action is judged once, however often and in whatever order deltas bring it.
func (s *Service) Import(ctx context.Context, d *dataset.Dataset, service *actions.Service, archive io.Reader, signature []byte) (report Report, err error) {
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
	err = s.receive(archive, signature, keyFiles, accept, func(f *bundle.Folder) (err error) {
		r := &replay{dataset: d, actions: service, enclave: f.Enclave, terms: s.config.Enclaves[f.Enclave], all: s.config.Enclaves}
		report, err = s.importLocked(ctx, r, f)
		return err
	})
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
		if part.Path != actionsPart && part.Path != annotationsPart {
			return fault.New(fault.Untrusted, "a delta may hold only actions and annotations, and this one holds %q", part.Path)
		}
	}
	return nil
}

func (s *Service) importLocked(ctx context.Context, r *replay, f *bundle.Folder) (Report, error) {
	// A first reading makes sure that an ill-formed delta changes nothing.
	if err := errors.Join(readLines(f, actionsPart, (*localAction).check), readLines(f, annotationsPart, func(*crdt.Entry) error { return nil })); err != nil {
		return Report{}, err
	}
	report := Report{Enclave: r.enclave, Actions: []Fate{}}
	err := readLines(f, actionsPart, func(a *localAction) error {
		fate, fresh, err := r.judge(ctx, a)
		report.Actions = append(report.Actions, fate)
		if fresh {
			report.Judged++
		}
		return err
	})
	if err != nil {
		return Report{}, err
	}
	reader, err := r.dataset.Read(ctx, dataset.At{})
	if err != nil {
		return Report{}, err
	}
	defer reader.Close()
	views, err := r.viewsOfActors(ctx, reader)
	if err != nil {
		return Report{}, err
	}
	report.Annotations, err = s.mergeAnnotations(r.dataset, f, func(e *crdt.Entry) error {
		view, granted := views[e.Actor]
		switch {
		case e.Site != r.enclave || !granted:
			return errors.New("the enclave may not speak for that writer")
		case !isOfVisible(reader, view, e):
			return errors.New("the actor can see no such object at the core")
		}
		return nil
	})
	return report, err
}

func (a *localAction) check() error {
	unfit := func(name string) bool { return name == "" || len(name) > maxIDBytes }
	if _, listed := a.Follows[a.Object]; !listed || !actions.IsRequestID(a.ID) || slices.ContainsFunc([]string{a.Actor, a.Action, a.Object}, unfit) {
		return fault.New(fault.InvalidArguments, "the delta's action %.80q is not well-formed", a.ID)
	}
	return nil
}

// viewsOfActors returns what each of the enclave's actors may see of an unrestricted reader.
func (r *replay) viewsOfActors(ctx context.Context, reader *dataset.Reader) (map[string]objects.View, error) {
	all, err := reader.Objects()
	if err != nil {
		return nil, err
	}
	installed, err := reader.Governance()
	if err != nil {
		return nil, err
	}
	views := map[string]objects.View{}
	for id := range r.terms.Actors {
		actor, err := r.terms.grantedActor(id)
		if err != nil {
			return nil, err
		}
		visible, err := installed.Policy.View(ctx, actor)
		if err != nil {
			return nil, err
		}
		views[id] = objects.View{Schema: all.Schema, Data: visible.Apply(all.Data)}
	}
	return views, nil
}
