package dataset

import (
	"context"
	"errors"
	"testing"
	"testing/fstest"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

func pack(t testing.TB, settings, shapes string) *ontology.Package {
	t.Helper()
	pkg, err := ontology.ReadFS(fstest.MapFS{
		ontology.ManifestFile: {Data: []byte("name: people\nversion: 1.0.0\n" + settings)},
		"shapes.ttl":          {Data: []byte(prologue + shapes)},
	})
	must(t, err)
	return pkg
}

func applying(t testing.TB, shapes string) Apply {
	t.Helper()
	return Apply{Write: tester, Package: pack(t, "", shapes)}
}

func apply(t testing.TB, d *Dataset, shapes string) Applied {
	t.Helper()
	applied, err := d.Apply(context.Background(), applying(t, shapes))
	must(t, err)
	return applied
}

func wantVersions(t *testing.T, d *Dataset, want int) {
	t.Helper()
	if versions, err := d.OntologyVersions(t.Context()); err != nil || len(versions) != want {
		t.Fatalf("the versions are %+v, %v; want %d", versions, err, want)
	}
}

func TestShapesThatDataViolatesNeedAccepting(t *testing.T) {
	t.Parallel()
	ctx, d := t.Context(), newDataset(t)
	head := update(t, d, `INSERT DATA { :ana a :Person . :ben a :Person; :name "Ben" }`).Commit
	a := applying(t, personShapes)
	_, err := d.Apply(ctx, a)
	if refusal, ok := errors.AsType[*ViolationError](err); !ok || refusal.Report.Violations() != 1 {
		t.Fatalf("got %v", err)
	}

	a.DryRun = true
	for _, a.AcceptExisting = range []bool{false, true} {
		dry, err := d.Apply(ctx, a)
		if err != nil || dry.WouldRefuse == a.AcceptExisting || dry.Report.Violations() != 1 || dry.Added == 0 || dry.Commit != head {
			t.Fatalf("the dry run gave %+v, %v", dry, err)
		}
	}
	wantVersions(t, d, 0)
	_, err = d.Violations(ctx)
	wantCode(t, err, fault.NotFound)

	a.DryRun = false
	applied, err := d.Apply(ctx, a)
	if err != nil || applied.Version.Number != 1 || applied.Version.Commit != applied.Commit.ID || wantTracked(t, d) != 1 {
		t.Fatalf("got %+v, %v", applied, err)
	}
	update(t, d, `INSERT DATA { :ana :spouse :ben }`)
	_, err = tryUpdate(d, `INSERT DATA { :cy a :Person }`)
	wantCode(t, err, fault.ShapeViolation)
	apply(t, d, personShapes+`:Other sh:targetClass :Other; sh:nodeKind sh:IRI .`) // What was accepted stays so.
	update(t, d, `INSERT DATA { :ana :name "Ana" }`)
	if wantTracked(t, d) != 0 {
		t.Error("the mended violation is still tracked")
	}
}

func TestOnlyTheDatasViolationsRefuseAnOntology(t *testing.T) {
	t.Parallel()
	d := newDataset(t)
	const flawed = personShapes + `:sample a :Person .`
	update(t, d, `INSERT DATA { :ana a :Person }`)
	_, err := d.Apply(t.Context(), applying(t, flawed))
	if refusal, ok := errors.AsType[*ViolationError](err); !ok || len(refusal.Report.Results) != 1 || refusal.Report.Results[0].Focus != iri("ana") {
		t.Fatalf("got %v", err)
	}
	update(t, d, `CLEAR ALL`)
	if applied := apply(t, d, flawed); applied.Report.Violations() != 1 || len(applied.Report.Notes) != 1 || wantTracked(t, d) != 1 {
		t.Errorf("got %+v", applied.Report)
	}
}

func TestMigrationCommitsWithItsOntology(t *testing.T) {
	t.Parallel()
	d := newDataset(t)
	update(t, d, `INSERT DATA { :ana a :Person; :label "Ana" }`)
	const rename = prologue + `DELETE { ?s :label ?o } INSERT { ?s :name ?o } WHERE { ?s :label ?o }`
	a := applying(t, personShapes)
	a.AcceptExisting = true
	for migration, code := range map[string]fault.Code{
		rename + `; INSERT DATA { :ben a :Person }`:   fault.ShapeViolation,
		rename + `; CLEAR GRAPH <urn:ontic:ontology>`: fault.Forbidden,
		"INSERT": fault.SyntaxError,
	} {
		a.Migration = migration
		_, err := d.Apply(t.Context(), a)
		wantCode(t, err, code)
		wantData(t, d, `:ana a :Person; :label "Ana" .`)
	}
	a.AcceptExisting, a.Migration = false, rename
	if applied, err := d.Apply(t.Context(), a); err != nil || applied.Commit.Number != 2 || applied.Removed != 1 {
		t.Fatalf("got %+v, %v", applied, err)
	}
	wantData(t, d, `:ana a :Person; :name "Ana" .`)
	wantVersions(t, d, 1)
}

func TestVersionsAreKeptAndRolledBack(t *testing.T) {
	t.Parallel()
	ctx, dir := t.Context(), t.TempDir()
	c := open(t, dir, Config{})
	dry := applying(t, personShapes)
	dry.DryRun = true
	_, err := c.Apply(ctx, "test", dry)
	must(t, err)
	_, err = c.Apply(ctx, "test", applying(t, `:Bad sh:targetClass :A; sh:property [ sh:path :p; sh:minCount "many" ] .`))
	wantCode(t, err, fault.InvalidArguments)
	tampered := applying(t, personShapes)
	tampered.Package.Manifest.RDFS = true
	_, err = c.Apply(ctx, "test", tampered)
	wantCode(t, err, fault.InvalidArguments)
	wantNoDatasets(t, c)

	strict, err := c.Apply(ctx, "test", applying(t, personShapes))
	if err != nil || !strict.Created {
		t.Fatalf("got %+v, %v", strict, err)
	}
	d := get(t, c)
	if again := apply(t, d, personShapes); again.Changed || again.Version != strict.Version {
		t.Errorf("the same package again gave %+v", again)
	}
	apply(t, d, `:Lax sh:targetClass :Person; sh:nodeKind sh:IRI .`)
	update(t, d, `INSERT DATA { :ana a :Person }`)
	must(t, c.Close())

	d = get(t, open(t, dir, Config{}))
	_, err = d.RollBack(ctx, 1, Apply{Write: tester})
	wantCode(t, err, fault.ShapeViolation)
	_, err = d.RollBack(ctx, 3, Apply{Write: tester})
	wantCode(t, err, fault.NotFound)
	lax := update(t, d, `CLEAR ALL; INSERT DATA { :ana a :Person; :name "Ana" . _:other a :Company }`).Commit
	back, err := d.RollBack(ctx, 1, Apply{Write: tester})
	if err != nil || back.Version.Number != 3 || back.Version.Hash != strict.Version.Hash || back.Removed != 2 {
		t.Fatalf("got %+v, %v", back, err)
	}
	wantVersions(t, d, 3)
	_, err = tryUpdate(d, `INSERT DATA { :ben a :Person }`)
	wantCode(t, err, fault.ShapeViolation)

	for commit, focusNodes := range map[string]int{strict.Commit.ID: 0, lax.ID: 1} {
		r, err := d.Read(ctx, At{Commit: commit})
		must(t, err)
		result, err := r.Validate(ctx, nil)
		if r.Close(); err != nil || !result.Conforms || result.FocusNodes != focusNodes {
			t.Errorf("at %s: %+v, %v", commit, result, err)
		}
	}
}

func TestClassHierarchyOfTheOntologyIsVisible(t *testing.T) {
	t.Parallel()
	d := newDataset(t)
	apply(t, d, personShapes+`:Engineer rdfs:subClassOf :Person .`)
	update(t, d, `DROP ALL`)
	_, err := tryUpdate(d, `INSERT DATA { :ana a :Engineer }`)
	wantCode(t, err, fault.ShapeViolation)
}

func TestOntologyInReportModeAdmitsViolations(t *testing.T) {
	t.Parallel()
	d := newDataset(t)
	_, err := d.Apply(t.Context(), Apply{Package: pack(t, "mode: report", personShapes)})
	must(t, err)
	if result := update(t, d, `INSERT DATA { :ana a :Person }`); result.Report.Violations() != 1 || wantTracked(t, d) != 1 {
		t.Errorf("got %+v", result)
	}
}

func TestInferenceRunsInTheCommit(t *testing.T) {
	bothSizes(t, func(t *testing.T, padding Document, _ int) {
		ctx, d := t.Context(), newDataset(t)
		shapes := personShapes + `:manages rdfs:domain :Person .
			:PersonShape sh:rule [ a sh:TripleRule; sh:subject sh:this; sh:predicate :known; sh:object true ] .`
		_, err := d.Apply(ctx, Apply{Package: pack(t, "rules: true\nrdfs: true", shapes)})
		must(t, err)
		wantInferred := func(at At, want bool) {
			t.Helper()
			if got := contentAt(t, d, at)[rdf.Quad{S: iri("ana"), P: iri("known"), O: rdf.Typed("true", vocab.XSDBoolean), G: InferredGraph}]; got != want {
				t.Fatalf("at %+v the rule's triple is there: %v", at, got)
			}
		}
		_, err = d.Load(ctx, loadOf(padding, trig(`:ana :manages :ben .`)))
		wantCode(t, err, fault.ShapeViolation) // A manager is a person, who needs a name.
		loaded, err := d.Load(ctx, loadOf(padding, trig(`:ana :manages :ben; :name "Ana" .`)))
		must(t, err)
		wantInferred(At{}, true)
		update(t, d, `DELETE DATA { :ana :manages :ben }`)
		wantInferred(At{}, false)
		wantInferred(At{Commit: loaded.Commit.ID}, true)
		wantInferred(At{Commit: "1"}, false)

		update(t, d, `INSERT DATA { :ana :manages :cy }`)
		wantInferred(At{}, true)
		apply(t, d, shapes) // The same shapes, with inference off.
		wantInferred(At{}, false)
	})
}
