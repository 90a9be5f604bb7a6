package service_test

import (
	"context"
	"log/slog"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/enclave"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
)

// TestNoHandleLeadsPastItsActor follows every exported field and method from the node.
func TestNoHandleLeadsPastItsActor(t *testing.T) {
	forbidden := []reflect.Type{
		reflect.TypeFor[dataset.Catalog](), reflect.TypeFor[dataset.Dataset](), reflect.TypeFor[dataset.Access](),
		reflect.TypeFor[dataset.Reader](), reflect.TypeFor[dataset.Write](), reflect.TypeFor[dataset.Tx](),
		reflect.TypeFor[actions.Service](), reflect.TypeFor[actions.Session](), reflect.TypeFor[enclave.Service](),
		reflect.TypeFor[policy.Actor](),
	}
	seen := map[reflect.Type]bool{}
	var follow func(reflect.Type, string)
	follow = func(at reflect.Type, path string) {
		if seen[at] || at.PkgPath() != "" && !strings.HasPrefix(at.PkgPath(), "github.com/onticdb/") {
			return
		}
		seen[at] = true
		if slices.Contains(forbidden, at) {
			t.Errorf("%s leads to %s", path, at)
			return
		}
		for method := range at.Methods() {
			if method.IsExported() {
				follow(method.Type, path+"."+method.Name)
			}
		}
		switch at.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map, reflect.Chan:
			follow(at.Elem(), path)
		case reflect.Func:
			for _, part := range slices.AppendSeq(slices.Collect(at.Ins()), at.Outs()) {
				follow(part, path)
			}
		case reflect.Struct:
			follow(reflect.PointerTo(at), path)
			for _, field := range reflect.VisibleFields(at) {
				if field.IsExported() {
					follow(field.Type, path+"."+field.Name)
				}
			}
		default:
		}
	}
	follow(reflect.TypeFor[service.Node](), "Node")
	if !seen[reflect.TypeFor[service.Reader]()] {
		t.Error("the walk did not get as far as a reader")
	}
}

// A secret is credentials. The empty one is none.
type secret string

func (s secret) Secret() (string, bool, error) { return string(s), s != "", nil }

func (secret) Address() string { return "127.0.0.1" }

func (secret) Resources() []string { return nil }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// start runs a node with the dataset "d", which anonymous callers may query. It returns what makes a
// caller out of a grant, or an anonymous one out of nil.
func start(t *testing.T) func(*wire.Grant) *service.Caller {
	t.Helper()
	catalog, err := dataset.Open(t.TempDir(), dataset.Config{})
	check(t, err)
	t.Cleanup(func() { check(t, catalog.Close()) })
	_, err = catalog.Create(t.Context(), "d", dataset.Options{AnonymousRead: true})
	check(t, err)
	node, err := service.New(catalog, service.Config{}, slog.New(slog.DiscardHandler))
	check(t, err)
	running, stopped := make(chan struct{}), make(chan error)
	go func() {
		stopped <- node.Run(t.Context(), func(ctx context.Context) error {
			close(running)
			<-ctx.Done()
			return nil
		})
	}()
	select {
	case <-running:
	case err := <-stopped:
		t.Fatal(err)
	}
	t.Cleanup(func() { check(t, <-stopped) })
	return func(grant *wire.Grant) *service.Caller {
		var token string
		if grant != nil {
			token, _, err = catalog.Tokens.Create(t.Context(), *grant)
			check(t, err)
		}
		caller := new(node.NewCaller(secret(token)))
		t.Cleanup(caller.Close)
		if grant != nil {
			check(t, caller.Authorize(t.Context(), wire.AnyToken, ""))
		}
		return caller
	}
}

func errorOf[T any](_ T, err error) error { return err }

func TestEachHandleChecksItsRight(t *testing.T) {
	callerOf := start(t)
	admin := []string{wire.RoleAdmin}
	for _, c := range []struct {
		grant *wire.Grant
		want  string
	}{
		{nil, "Dataset"},
		{&wire.Grant{Actor: "stranger", Roles: admin, Datasets: []string{"other"}}, "Dataset"},
		{&wire.Grant{Actor: "auditor", Roles: admin, ReadOnly: true}, "ActionLog Dataset History Status"},
		{&wire.Grant{Actor: "agent"}, "ActionLog Actions Dataset History"},
		{&wire.Grant{Actor: "writer", Roles: []string{wire.RoleWriter}}, "ActionLog Actions Dataset History Loader Writer"},
		{
			&wire.Grant{Actor: "owner", Roles: admin, Datasets: []string{"d"}},
			"ActionLog Actions Controls Core Dataset DatasetAdmin Enclave History Installer Loader Writer",
		},
		{
			&wire.Grant{Actor: "root", Roles: admin},
			"ActionLog Actions Controls Core Dataset DatasetAdmin Enclave History Installer Loader ServerAdmin Status Writer",
		},
	} {
		caller := callerOf(c.grant)
		var obtained []string
		for name, err := range map[string]error{
			"ActionLog":    errorOf(caller.ActionLog("d")),
			"Actions":      errorOf(caller.Actions("d")),
			"Controls":     errorOf(caller.Controls("d")),
			"Core":         errorOf(caller.Core("d")),
			"Dataset":      errorOf(caller.Dataset("d")),
			"DatasetAdmin": errorOf(caller.DatasetAdmin("d")),
			"Enclave":      errorOf(caller.Enclave("d")),
			"History":      errorOf(caller.History("d")),
			"Installer":    errorOf(caller.Installer("d")),
			"Loader":       errorOf(caller.Loader("d")),
			"ServerAdmin":  errorOf(caller.ServerAdmin()),
			"Status":       errorOf(caller.ClusterStatus(t.Context(), false)),
			"Writer":       errorOf(caller.Writer("d")),
		} {
			if err == nil {
				obtained = append(obtained, name)
			} else if !fault.Is(err, fault.Forbidden) && !fault.Is(err, fault.Unauthenticated) {
				t.Errorf("%s for %+v: %v", name, c.grant, err)
			}
		}
		slices.Sort(obtained)
		if got := strings.Join(obtained, " "); got != c.want {
			t.Errorf("%+v obtains %s, want %s", c.grant, got, c.want)
		}
	}
}

func TestAWriteIsInItsCallersName(t *testing.T) {
	callerOf := start(t)
	writer, err := callerOf(&wire.Grant{Actor: "ana", Roles: []string{wire.RoleWriter}}).Writer("d")
	check(t, err)
	document := func(add func(rdf.Quad) error) error {
		return add(rdf.Quad{S: rdf.IRI("urn:s"), P: rdf.IRI("urn:p"), O: rdf.IRI("urn:o")})
	}
	result, err := writer.Load(t.Context(), service.Load{Documents: slices.Values([]service.Document{document})})
	check(t, err)
	if result.Commit.Actor != "ana" {
		t.Errorf("the commit is by %q", result.Commit.Actor)
	}
}

func TestQueryingGivesNeitherThePastNorAnnotations(t *testing.T) {
	d, err := start(t)(nil).Dataset("d")
	check(t, err)
	reader, err := d.Read(t.Context(), service.At{})
	check(t, err)
	defer reader.Close()
	for what, err := range map[string]error{
		"the past":    errorOf(d.Read(t.Context(), service.At{Commit: reader.Commit().ID})),
		"annotations": errorOf(reader.Annotations(wire.AnnotationTarget{})),
		"annotating":  errorOf(reader.Annotate(wire.AnnotationTarget{}, wire.Annotate{})),
	} {
		if !fault.Is(err, fault.Unauthenticated) {
			t.Errorf("%s: got %v", what, err)
		}
	}
}
