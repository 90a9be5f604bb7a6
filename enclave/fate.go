package enclave

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/fault"
)

// A fateRecord is a fate as the core keeps it, with the versions that an accepted action left.
type fateRecord struct {
	Fate
	Versions map[string]uint64 `json:"versions,omitempty"`
}

func fateKey(enclave, id string) string { return fateKeys + enclave + "/" + id }

// isJudged reports whether the core has made a request of the action, or refused to. The receiver may be nil.
func (v *fateRecord) isJudged() bool { return v != nil && (v.Outcome != Waiting || v.Request != "") }

// updateFrom takes the fate from the state of the core's request.
func (v *fateRecord) updateFrom(r *actions.Request) {
	v.Request, v.Outcome, v.Code, v.Message = r.ID, Refused, "", ""
	switch {
	case r.State == actions.Succeeded:
		v.Outcome, v.Versions = Accepted, r.Versions
	case r.State == actions.NeedsApproval:
		v.Outcome, v.Message = NeedsApproval, strings.Join(r.Decision.Reasons, ", ")
	case r.State.Open():
		v.Outcome, v.Message = Waiting, "its request is "+string(r.State)
	case r.Error != nil:
		v.Code, v.Message = r.Error.Code, r.Error.Message
	case r.State == actions.Denied:
		v.Code, v.Message = fault.Forbidden, "policy denied it: "+strings.Join(r.Decision.Reasons, ", ")
	case r.State == actions.Rejected && r.Review != nil:
		v.Message = "it was rejected by " + r.Review.Actor
	default:
		v.Message = "its request ended as " + string(r.State)
	}
}

// refresh brings the fate of an open request up to date.
func (v *fateRecord) refresh(tx *dataset.Tx) error {
	if v.Outcome == Accepted || v.Outcome == Refused || v.Request == "" {
		return nil
	}
	request, err := actions.RequestIn(tx, v.Request)
	if err == nil {
		v.updateFrom(request)
	}
	return err
}

// loadFate returns the present fate of an action, or nil if the core has not heard of it.
func loadFate(tx *dataset.Tx, enclave, id string) (*fateRecord, error) {
	v, err := load[fateRecord](tx.Get, fateKey(enclave, id))
	if err != nil || v == nil {
		return nil, err
	}
	return v, v.refresh(tx)
}

func readFates(ctx context.Context, d *dataset.Dataset, enclave string) (fates []Fate, _ error) {
	err := d.Inspect(ctx, func(tx *dataset.Tx) error {
		records, err := loadAll[fateRecord](tx, fateKey(enclave, ""))
		fates = make([]Fate, len(records))
		for i := 0; i < len(records) && err == nil; i++ {
			err = records[i].refresh(tx)
			fates[i] = records[i].Fate
		}
		return err
	})
	return fates, err
}

// maxListedFates bounds the fates of one enclave in [Service.Imports].
const maxListedFates = 100

// enclavesOn returns the names of the enclaves that work on a dataset of the core. At an enclave there are none.
func (s *Service) enclavesOn(d *dataset.Dataset) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.config.Enclaves)), func(name string) bool {
		return s.config.Name != "" || s.config.Enclaves[name].Dataset != d.Name()
	})
}

// Imports lists the enclaves that work on a dataset of the core, with their latest fates.
func (s *Service) Imports(ctx context.Context, d *dataset.Dataset) ([]Imports, error) {
	list := []Imports{}
	for _, name := range s.enclavesOn(d) {
		fates, err := readFates(ctx, d, name)
		if err != nil {
			return nil, err
		}
		slices.SortFunc(fates, func(a, b Fate) int { return b.Imported.Compare(a.Imported) })
		imports := Imports{Enclave: name, Total: len(fates), Actions: fates[:min(len(fates), maxListedFates)]}
		if len(fates) > 0 {
			imports.LastImport = fates[0].Imported
		}
		list = append(list, imports)
	}
	return list, nil
}
