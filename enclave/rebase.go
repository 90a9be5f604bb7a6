package enclave

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/enclave/bundle"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/rdf"
)

// A rebase puts an enclave's data, log and requests on a new bundle. With a snapshot, the data becomes the
// snapshot plus the changes that await the core. Without one, refused changes are taken back.
type rebase struct {
	bundle *bundle.Folder
	core   *coreState // nil if the bundle was made without the core, or in format 1
	source *lineage   // nil without a snapshot
	fates  map[string]*Fate
	// reader is whose view the data is to be, and withdrawn what that takes from the enclave.
	reader    *policy.Actor
	withdrawn []string
	// earlier is the installed bundle, if it has a snapshot and this member has it.
	earlier *bundle.Folder
	answer  Installed
}

func (s *Service) newRebase(ctx context.Context, f *bundle.Folder, pkg *ontology.Package, current *installation) (*rebase, error) {
	r := &rebase{bundle: f, fates: map[string]*Fate{}, reader: s.readerUnder(current)}
	err := cmp.Or(
		readLines(f, corePart, func(core *coreState) error {
			r.core, r.reader = core, core.ReadAs
			return nil
		}),
		readLines(f, sourcePart, func(from *lineage) error {
			r.source = from
			return nil
		}),
		readLines(f, fatesPart, func(fate *Fate) error {
			r.fates[fate.ID] = fate
			return nil
		}))
	if err != nil || current == nil || current.Digest == f.Digest {
		return r, err
	}
	if held := s.heldBundle(current.Bundle); held != nil && HasData(&held.Manifest) {
		r.earlier = held
	}
	if r.core != nil || r.reader != nil { // Otherwise nothing says whose view the data is.
		r.withdrawn, err = s.findWithdrawn(ctx, current, r.reader, pkg)
	}
	return r, err
}

func (r *rebase) rewrite(tx *dataset.Tx, data *graph.Txn, requests *actions.Reconciliation) error {
	f := r.bundle
	current, err := load[installation](tx.Get, installationKey)
	if err != nil {
		return err
	}
	if err := current.checkSuccessor(f.Verified); err != nil {
		return err
	}
	in := cmp.Or(current, new(installation))
	repeated := in.Digest == f.Digest
	in.Bundle = Bundle{Serial: f.Serial, Created: f.Created, Digest: f.Digest, Key: f.Key, Ontology: f.Ontology, Policy: f.Policy}
	r.answer = Installed{Bundle: in.Bundle, Repeated: repeated, Withdrawn: r.withdrawn}
	if !repeated {
		if err := r.rebaseLog(tx, data, requests, in); err != nil {
			return err
		}
		if err := r.adopt(tx, requests, in); err != nil {
			return err
		}
	}
	return store(tx, installationKey, in)
}

// adopt takes what the bundle says of the core, and logs what it has taken from the enclave.
func (r *rebase) adopt(tx *dataset.Tx, requests *actions.Reconciliation, in *installation) (err error) {
	if r.core != nil {
		in.Briefed, in.ReadAs = true, r.core.ReadAs
		err = requests.SetCoreControls(r.core.Controls)
	}
	if r.source != nil {
		in.Source = r.source.snapshotSource
	}
	if r.source != nil && r.source.ID != "" {
		err = cmp.Or(err, store(tx, lineageKeys+r.source.ID, r.source))
	}
	if replaced := r.answer.ReplacedWrites; replaced > 0 {
		err = cmp.Or(err, requests.Note(fmt.Sprintf("bundle %d replaced %d direct writes, of which copies are kept", in.Serial, replaced)))
	}
	if len(r.withdrawn) == 0 {
		return err
	}
	in.WithdrawnBy = in.Serial
	note := fmt.Sprintf("bundle %d withdrew %s, and dropped the history before it", in.Serial, strings.Join(r.withdrawn, ", "))
	return cmp.Or(err, requests.Withdraw(r.reader), forgetRemovedValues(tx), requests.Note(note))
}

func (r *rebase) rebaseLog(tx *dataset.Tx, data *graph.Txn, requests *actions.Reconciliation, in *installation) error {
	governance, err := tx.Governance()
	if err != nil {
		return err
	}
	entries, err := recentEntries(tx, math.MaxInt)
	if err != nil {
		return err
	}
	verdicts, err := r.applyFates(tx, requests, entries)
	if err != nil {
		return err
	}
	switch {
	case r.source != nil:
		err = r.replaceData(tx, data, verdicts.live, in)
	case len(r.withdrawn) > 0:
		// The view may hide what direct writes have added, too.
		err = cmp.Or(undo(data, governance.Types, verdicts.applied), cutToView(tx, data, r.reader), r.replaceDirectWrites(tx, in))
	default:
		err = cmp.Or(undo(data, governance.Types, verdicts.dropped), r.redo(data, governance.Types, verdicts.restored))
	}
	if err != nil {
		return err
	}
	for _, e := range verdicts.live {
		if e.is(Refused) || e.is(Accepted) && r.source != nil {
			e.settle()
		}
	}
	if r.source != nil || len(r.withdrawn) > 0 {
		err = r.redo(data, governance.Types, verdicts.live)
	}
	return cmp.Or(err, writeLog(tx, entries), r.showFates(requests, verdicts.live, entries))
}

// showFates gives the requests their fates. Format 1 kept no settled entries, so a bundle may have fates without one.
func (r *rebase) showFates(requests *actions.Reconciliation, live, all []*logEntry) error {
	unlogged := maps.Clone(r.fates)
	for _, e := range all {
		delete(unlogged, e.ID)
	}
	for _, id := range slices.Sorted(maps.Keys(unlogged)) {
		if err := requests.SetFate(*unlogged[id]); err != nil {
			return err
		}
	}
	for _, e := range live {
		if err := requests.SetFate(e.shownFate()); err != nil {
			return err
		}
	}
	return nil
}

// replaceData loads the snapshot, and counts the direct writes that it replaces.
func (r *rebase) replaceData(tx *dataset.Tx, data *graph.Txn, log []*logEntry, in *installation) error {
	kept, err := tx.KeepDirectWrites()
	if err != nil {
		return err
	}
	// Without the earlier snapshot, the enclave's own quads cannot be told from those that it must not keep.
	seeksUnexplained := !kept && (r.earlier != nil || len(r.withdrawn) == 0)
	var removed []rdf.Quad
	before := data.Snapshot()
	err = loadSnapshot(tx, data, r.bundle, func(q graph.Quad) {
		if seeksUnexplained {
			removed = append(removed, before.Decode(q))
		}
	})
	if err != nil {
		return err
	}
	if err := r.replaceDirectWrites(tx, in); err != nil {
		return err
	}
	found, err := keepUnexplained(tx, removed, log, r.earlier)
	if found {
		r.answer.ReplacedWrites++
	}
	return err
}

func (r *rebase) replaceDirectWrites(tx *dataset.Tx, in *installation) (err error) {
	r.answer.ReplacedWrites, _, err = in.countDirectWrites(tx)
	in.ReplacedThrough = tx.ParentCommit().Number
	return err
}

// undo takes changes back, latest first. No change that stays rests on them.
func undo(data *graph.Txn, types *objects.Schema, dropped []*logEntry) error {
	for _, e := range slices.Backward(dropped) {
		if _, err := cmp.Or(e.Redone, &e.Change).inverse().apply(data, types); err != nil {
			return err
		}
	}
	return nil
}

// redo applies the changes of those entries that are neither settled nor undone.
func (r *rebase) redo(data *graph.Txn, types *objects.Schema, log []*logEntry) error {
	for _, e := range log {
		if e.Settled {
			continue
		}
		e.Redone = new(change)
		// An object that the core withdrew must not come back in part.
		if target, err := types.Node(e.Object); !e.Undone && err == nil && (objects.View{Schema: types, Data: data.Snapshot()}).TypeOf(target) != nil {
			if *e.Redone, err = e.Change.apply(data, types); err != nil {
				return err
			}
		}
		if len(r.withdrawn) > 0 { // What it first removed may be among what is withdrawn.
			e.Change.Removed = e.Redone.Removed
		}
	}
	return nil
}
