package enclave

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/policy"
)

// A fateRecord is a fate as the core keeps it, with the versions that an accepted action left.
type fateRecord struct {
	Fate
	Versions map[string]uint64 `json:"versions,omitempty"`
}

func fateKey(enclave, id string) string { return fateKeys + enclave + "/" + id }

func (a *localAction) fate(outcome Outcome) Fate {
	return Fate{ID: a.ID, Action: a.Action, Object: a.Object, Actor: a.Actor, Outcome: outcome, Performed: a.Performed}
}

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
	default:
		v.Message = "its request ended as " + string(r.State)
	}
}

// asCore returns a session that can read every request.
func asCore(service *actions.Service, d *dataset.Dataset) actions.Session {
	return service.As(d, &policy.Actor{ID: CoreSite, Roles: []string{policy.RoleAdmin}})
}

// refresh brings a fate that was not final up to date.
func (v *fateRecord) refresh(ctx context.Context, d *dataset.Dataset, service *actions.Service) error {
	if v.Outcome == Accepted || v.Outcome == Refused {
		return nil
	}
	request, err := asCore(service, d).Request(ctx, v.Request)
	if err == nil {
		v.updateFrom(request)
	}
	return err
}

func readFates(ctx context.Context, d *dataset.Dataset, service *actions.Service, enclave string) ([]Fate, error) {
	var records []*fateRecord
	err := d.Inspect(ctx, func(tx *dataset.Tx) (err error) {
		records, err = loadAll[fateRecord](tx, fateKey(enclave, ""))
		return err
	})
	fates := make([]Fate, len(records))
	for i := 0; i < len(records) && err == nil; i++ {
		err = records[i].refresh(ctx, d, service)
		fates[i] = records[i].Fate
	}
	return fates, err
}

// maxListedFates bounds the fates of one enclave in [Service.Imports].
const maxListedFates = 100

// Imports lists the enclaves that work on a dataset of the core. At an enclave there are none.
func (s *Service) Imports(ctx context.Context, d *dataset.Dataset, service *actions.Service) ([]Imports, error) {
	list := []Imports{}
	for _, name := range slices.Sorted(maps.Keys(s.config.Enclaves)) {
		if s.config.Name != "" || s.config.Enclaves[name].Dataset != d.Name() {
			continue
		}
		fates, err := readFates(ctx, d, service, name)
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
