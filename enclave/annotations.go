package enclave

import (
	"strconv"
	"time"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/enclave/bundle"
	"github.com/onticdb/ontic/enclave/crdt"
	"github.com/onticdb/ontic/ontology/objects"
)

// spaceOf names a dataset's part of the annotation store. The name includes the time of creation, so
// that a later dataset of the same name does not inherit the annotations.
func spaceOf(d *dataset.Dataset) string { return spaceNamed(d.Name(), d.Created()) }

func spaceNamed(name string, created time.Time) string {
	return name + "@" + strconv.FormatInt(created.UnixMicro(), 10)
}

// Annotations returns the annotations of an object that the reader can see.
func (s *Service) Annotations(r *dataset.Reader, target Target) (Annotations, error) {
	object, answer, err := s.find(r, target)
	if err == nil {
		answer.AnnotationState, err = s.store.State(spaceNamed(r.Dataset()), object.String())
	}
	return answer, err
}

// Annotate edits the annotations of an object that the reader can see. The edit is on this member's
// disk when it returns, and needs no other member.
func (s *Service) Annotate(r *dataset.Reader, actor string, target Target, a Annotate) (Annotations, error) {
	object, answer, err := s.find(r, target)
	if err == nil {
		answer.AnnotationState, err = s.store.Edit(spaceNamed(r.Dataset()), object.String(), actor, a.IdempotencyKey, a.AnnotationEdit)
	}
	return answer, err
}

func (s *Service) find(r *dataset.Reader, target Target) (object incarnation, answer Annotations, _ error) {
	view, err := r.Objects()
	if err != nil {
		return object, answer, err
	}
	node, err := view.Locate(target.Type, target.ID)
	if err != nil {
		return object, answer, err
	}
	object, err = currentIncarnation(r, node)
	return object, Annotations{ID: view.Schema.ID(node), Type: view.TypeOf(node).Name, Authority: s.catalog.Authority()}, err
}

func (s *Service) writeAnnotations(d *dataset.Dataset, sink PartSink, include func(*crdt.Entry) bool) error {
	return writeLines(sink, annotationsPart, func(write func(*crdt.Entry) error) error {
		return s.store.Each(spaceOf(d), func(e *crdt.Entry) error {
			if !include(e) {
				return nil
			}
			return write(e)
		})
	})
}

func (s *Service) mergeAnnotations(d *dataset.Dataset, f *bundle.Folder, judge crdt.Judge) (tally crdt.Merged, err error) {
	var batch []crdt.Entry
	err = readLines(f, annotationsPart, func(e *crdt.Entry) error {
		if batch = append(batch, *e); len(batch) < crdt.PageSize {
			return nil
		}
		full := batch
		batch = nil
		return s.store.MergeIf(spaceOf(d), full, judge, &tally)
	})
	if err == nil {
		err = s.store.MergeIf(spaceOf(d), batch, judge, &tally)
	}
	return tally, err
}

// isOfVisible reports whether an entry is on an object of a view of a reader's data.
func isOfVisible(r deletionCounter, view objects.View, e *crdt.Entry) bool {
	named, ok := parseIncarnation(e.Object)
	current, err := currentIncarnation(r, named.node)
	return ok && err == nil && named == current && view.TypeOf(named.node) != nil
}
