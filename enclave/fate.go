package enclave

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/policy"
)

// An Outcome is the core's word on an enclave's action.
type Outcome string

// The outcomes. Only the first two are final.
const (
	Accepted      Outcome = "accepted"
	Refused       Outcome = "refused"
	NeedsApproval Outcome = "needs_approval"
	// Waiting is an action that cannot be judged yet. A later import of it tries again.
	Waiting Outcome = "waiting"
	// Unjudged is an action of which no bundle has brought word.
	Unjudged Outcome = "unjudged"
)

// A Fate is what became of one action.
type Fate struct {
	// ID is that of the request at the enclave.
	ID      string  `json:"id"`
	Action  string  `json:"action"`
	Object  string  `json:"object"`
	Actor   string  `json:"actor"`
	Outcome Outcome `json:"outcome"`
	// Imported is when the core judged it.
	Imported time.Time `json:"imported,omitzero"`
	// Request is the ID of the request at the core, if it became one.
	Request string     `json:"request,omitempty"`
	Code    fault.Code `json:"code,omitempty"`
	Message string     `json:"message,omitempty"`
	// Performed says that the enclave made the action's outside calls. The core neither repeats nor
	// undoes them, so a refusal needs a person.
	Performed bool `json:"performed,omitempty"`
}

// A verdict is a fate as the core keeps it, with the versions that an accepted action left.
type verdict struct {
	Fate
	Versions map[string]uint64 `json:"versions,omitempty"`
}

func fateKey(enclave, id string) string { return fateKeys + enclave + "/" + id }

func (a *action) fate(outcome Outcome) Fate {
	return Fate{ID: a.ID, Action: a.Action, Object: a.Object, Actor: a.Actor, Outcome: outcome, Performed: a.Performed}
}

// follow takes the verdict from the state of the core's request.
func (v *verdict) follow(r *actions.Request) {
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

// refresh brings a verdict that was not final up to date.
func (v *verdict) refresh(ctx context.Context, d *dataset.Dataset, service *actions.Service) error {
	if v.Outcome == Accepted || v.Outcome == Refused {
		return nil
	}
	request, err := asCore(service, d).Request(ctx, v.Request)
	if err == nil {
		v.follow(request)
	}
	return err
}

func readFates(ctx context.Context, d *dataset.Dataset, service *actions.Service, enclave string) ([]Fate, error) {
	var verdicts []*verdict
	err := d.Inspect(ctx, func(tx *dataset.Tx) (err error) {
		verdicts, err = loadAll[verdict](tx, fateKey(enclave, ""))
		return err
	})
	fates := make([]Fate, len(verdicts))
	for i := 0; i < len(verdicts) && err == nil; i++ {
		err = verdicts[i].refresh(ctx, d, service)
		fates[i] = verdicts[i].Fate
	}
	return fates, err
}

// maxListedFates bounds those of one enclave in [Service.Imports].
const maxListedFates = 100

// Imports is what the core has judged of one enclave.
type Imports struct {
	Enclave string `json:"enclave"`
	// LastImport is when an import last judged an action, and Total counts all that have been.
	LastImport time.Time `json:"lastImport,omitzero"`
	Total      int       `json:"total"`
	// Actions are the latest, newest first.
	Actions []Fate `json:"actions"`
}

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
