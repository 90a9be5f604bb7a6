package api_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
)

const clinicPrefixes = `PREFIX : <http://clinic.example/> PREFIX id: <http://clinic.example/>
PREFIX sh: <http://www.w3.org/ns/shacl#> PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
`

func packageOf(t testing.TB, manifest, shapes, rules string) *ontology.Package {
	return must(ontology.ReadFS(fstest.MapFS{
		"ontic.yaml": {Data: []byte(manifest)}, "shapes.ttl": {Data: []byte(clinicPrefixes + shapes)},
		"read.rego": {Data: []byte("package ontic.read\n" + rules)},
	}))(t)
}

func (s *server) install(pkg *ontology.Package, migration string) dataset.Applied {
	s.t.Helper()
	if migration != "" {
		migration = clinicPrefixes + migration
	}
	return must(s.catalog.Apply(s.t.Context(), "d", dataset.Apply{Package: pkg, Migration: migration}))(s.t)
}

// A clinic is one version of an ontology whose policy shows the patients of the open ward, without
// their secret. Its fields have changing names, and the secret may have none.
type clinic struct {
	ward, secret      string
	negated, allTypes bool
}

func (c clinic) pkg(t testing.TB, version int) *ontology.Package {
	shapes := ":Patient a rdfs:Class . :Shape sh:targetClass :Patient ; sh:property [ sh:path :name ], [ sh:path :" + c.ward + " ]"
	filter := `"open"`
	if c.negated {
		filter = `{"ne": "closed"}`
	}
	rules := fmt.Sprintf("allow contains {\"type\": \"Patient\", \"filter\": {%q: %s}}\n", c.ward, filter)
	if c.allTypes {
		rules += `allow contains {"type": "*"}` + "\n" + `allow contains {"type": "Patient", "property": "*"}` + "\n"
	}
	if c.secret != "" {
		shapes += ", [ sh:path :" + c.secret + " ]"
		rules += fmt.Sprintf("hide contains {\"type\": \"Patient\", \"property\": %q}\n", c.secret)
	}
	return packageOf(t, fmt.Sprint("version: v", version), shapes+" .", rules)
}

// A patient's ward is stored under the name that the field had when it was last written.
type patient struct {
	name, wardField string
	open            bool
}

// A clinicRun changes a clinic's data and ontology at random, beside a model of its patients.
type clinicRun struct {
	*server
	random   *rand.Rand
	nurse    string
	versions []clinic
	patients map[int]*patient
	commits  []string
	serial   int
}

func (r *clinicRun) current() clinic { return r.versions[len(r.versions)-1] }

func (r *clinicRun) write(token, text string) {
	r.t.Helper()
	result := decode[dataset.Result](r.t, r.expect(http.StatusOK, update(clinicPrefixes+text).as(token)).body)
	r.commits = append(r.commits, result.Commit.ID)
}

func (r *clinicRun) admit(id int) {
	r.serial++
	now, p := r.current(), &patient{open: r.random.IntN(2) == 0}
	ward := "closed"
	if p.name, p.wardField = fmt.Sprint("hidden-", r.serial), now.ward; p.open {
		p.name, ward = fmt.Sprint("shown-", r.serial), "open"
	}
	text := fmt.Sprintf(":p%d a :Patient ; :name %q ; :%s %q", id, p.name, now.ward, ward)
	if now.secret != "" {
		text += fmt.Sprintf(" ; :%s \"hidden-secret-%d\"", now.secret, r.serial)
	}
	r.patients[id] = p
	r.write(r.admin, "INSERT DATA { "+text+" }")
}

func (r *clinicRun) shows(p *patient) bool {
	return p.open && (r.current().negated || p.wardField == r.current().ward)
}

// change renames or retires fields. The migration is sometimes forgotten.
func (r *clinicRun) change() {
	pick := func(names ...string) string { return names[r.random.IntN(len(names))] }
	old := r.current()
	next := clinic{pick("ward", "unit", "wing"), pick("ssn", "taxId", ""), r.random.IntN(2) == 0, r.random.IntN(2) == 0}
	var migration []string
	rename := func(from, to string) {
		if from != to && from != "" && to != "" {
			migration = append(migration, fmt.Sprintf("DELETE { ?s :%s ?o } INSERT { ?s :%s ?o } WHERE { ?s :%[1]s ?o }", from, to))
		} else if from != to && from != "" {
			migration = append(migration, fmt.Sprintf("DELETE WHERE { ?s :%s ?o }", from))
		}
	}
	if r.random.IntN(4) > 0 {
		rename(old.ward, next.ward)
		rename(old.secret, next.secret)
		for _, p := range r.patients {
			if p.wardField == old.ward {
				p.wardField = next.ward
			}
		}
	}
	r.versions = append(r.versions, next)
	r.commits = append(r.commits, r.install(next.pkg(r.t, len(r.versions)), strings.Join(migration, ";")).Commit.ID)
}

func (r *clinicRun) rollBack() {
	number := 1 + r.random.IntN(len(r.versions))
	applied := decode[dataset.Applied](r.t, r.expect(http.StatusOK, request{method: "POST", path: fmt.Sprint(d, "/ontology/rollback?version=", number)}).body)
	if applied.Changed {
		r.versions, r.commits = append(r.versions, r.versions[number-1]), append(r.commits, applied.Commit.ID)
	}
}

// recreate has the nurse delete a patient and make another with the same ID.
func (r *clinicRun) recreate(id int) {
	path := fmt.Sprint(d, "/objects/Patient/p", id)
	r.expect(http.StatusOK, request{method: "POST", path: path + "/annotations", body: `{"notes": {"triage": "hidden-note"}}`})
	if r.random.IntN(2) == 0 {
		r.expect(http.StatusOK, request{method: "DELETE", path: path, token: r.nurse})
	} else {
		r.write(r.nurse, fmt.Sprintf("DELETE WHERE { :p%d ?p ?o }", id))
	}
	equal(r.t, "what a deletion leaves", r.rows(query(clinicPrefixes+fmt.Sprintf("SELECT ?p { :p%d ?p ?o }", id))), "")
	r.serial++
	r.patients[id] = &patient{fmt.Sprint("shown-", r.serial), r.current().ward, true}
	r.write(r.nurse, fmt.Sprintf("INSERT DATA { :p%d a :Patient ; :name %q ; :%s \"open\" }", id, r.patients[id].name, r.current().ward))
	r.wantNothingHidden(request{path: path + "/annotations"})
}

func (r *clinicRun) wantNothingHidden(ask request) string {
	r.t.Helper()
	body := r.expect(http.StatusOK, ask.as(r.nurse)).body
	if leak := regexp.MustCompile(`hidden-[\w-]+`).FindString(body); leak != "" {
		r.t.Fatalf("%s %s shows %s after the versions %v", ask.path, ask.body, leak, r.versions)
	}
	return body
}

func (r *clinicRun) check() {
	var want []string
	for _, p := range r.patients {
		if r.shows(p) {
			want = append(want, p.name)
		}
	}
	slices.Sort(want)
	everything := query("SELECT * { { ?s ?p ?o } UNION { GRAPH ?g { ?s ?p ?o } } }")
	for _, ask := range []request{everything, {path: d + "/objects/Patient"}, request{path: d + "/data"}.header("Accept", "application/n-quads")} {
		got := regexp.MustCompile(`shown-\d+`).FindAllString(r.wantNothingHidden(ask), -1)
		slices.Sort(got)
		if !slices.Equal(slices.Compact(got), want) {
			r.t.Fatalf("%s shows %v, want %v, after the versions %v", ask.path, got, want, r.versions)
		}
	}
	commit := func() string { return url.QueryEscape(r.commits[r.random.IntN(len(r.commits))]) }
	for range 3 {
		r.wantNothingHidden(everything.with("as-of=" + commit()))
		r.wantNothingHidden(request{path: d + "/objects/Patient?as-of=" + commit()})
		r.wantNothingHidden(request{path: d + "/diff?from=" + commit() + "&to=" + commit()})
	}
}

// checkFeed requires the feed to lead from nothing to the present view.
func (r *clinicRun) checkFeed() {
	page := decode[struct {
		Commits []struct{ Changes []wire.QuadChange }
	}](r.t, r.wantNothingHidden(request{path: d + "/changes?limit=1000"}))
	names := map[string]bool{}
	for _, commit := range page.Commits {
		for _, change := range commit.Changes {
			if name := strings.Trim(change.Object, `"`); strings.HasPrefix(name, "shown-") {
				names[name] = change.Op == "add"
			}
		}
	}
	maps.DeleteFunc(names, func(_ string, present bool) bool { return !present })
	for _, p := range r.patients {
		equal(r.t, p.name+" at the end of the feed", names[p.name], r.shows(p))
		delete(names, p.name)
	}
	equal(r.t, "others at the end of the feed", len(names), 0)
}

func TestWhatWasHiddenStaysHiddenThroughEveryChangeOfOntology(t *testing.T) {
	seeds := uint64(6)
	if testing.Short() {
		seeds = 1
	}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := &clinicRun{server: start(t, service.Config{}), random: rand.New(rand.NewPCG(seed, 15)), patients: map[int]*patient{}}
			r.nurse, r.versions = r.token(inKorea(wire.RoleWriter)), []clinic{{ward: "ward", secret: "ssn", negated: seed%2 == 0}}
			r.commits = []string{r.install(r.current().pkg(t, 1), "").Commit.ID}
			for step := range 60 {
				id := r.random.IntN(8)
				switch p, choice := r.patients[id], r.random.IntN(10); {
				case p == nil:
					r.admit(id)
				case choice < 3:
					r.change()
				case choice < 5:
					r.rollBack()
				case r.shows(p):
					r.recreate(id)
				default: // It loses its type, and a moment later the rest.
					delete(r.patients, id)
					r.write(r.admin, fmt.Sprintf("DELETE DATA { :p%d a :Patient }", id))
					r.check()
					r.write(r.admin, fmt.Sprintf("DELETE WHERE { :p%d ?p ?o }", id))
				}
				r.check()
				if step%10 == 9 {
					r.checkFeed()
					r.wantNothingHidden(request{path: fmt.Sprint(d, "/node/history?id=p", id)})
				}
			}
		})
	}
}

const wardShapes = `:Person a rdfs:Class . :Patient rdfs:subClassOf :Person . :Ward a rdfs:Class . :Case a rdfs:Class .
:nickname rdfs:subPropertyOf :name . :Watched a rdfs:Class . :risk rdfs:domain :Watched .
:PatientShape sh:targetClass :Patient ; sh:property [ sh:path :name ], [ sh:path :risk ], [ sh:path :band ], [ sh:path :file ] ;
	sh:rule [ a sh:TripleRule ; sh:subject sh:this ; sh:predicate :band ; sh:object [ sh:path :risk ] ] .
:CaseShape sh:targetClass :Case ; sh:property [ sh:path :diagnosis ] .`

const wardData = `INSERT DATA { :ann a :Patient ; :nickname "Annie" ; :risk "high" ; :insurer "Acme" ; :file :c1, [ a :Case ; :diagnosis "gout" ] .
	:c1 a :Case, <http://www.w3.org/2002/07/owl#NamedIndividual> ; :diagnosis "flu" . :memo :text "loose" }`

// A ward is a dataset under some read rules, which may infer.
type ward struct {
	*server
	reader string
}

func startWard(t *testing.T, manifest, rules string) ward {
	s := start(t, service.Config{})
	s.install(packageOf(t, manifest, wardShapes, rules+"\n"+`hide contains {"type": "Patient", "property": "risk"}`), "")
	s.commit(clinicPrefixes + wardData)
	return ward{s, s.token(inKorea(wire.RoleWriter))}
}

// values returns the local names and texts that a pattern gives to ?v.
func (w ward) values(pattern string) string {
	text := clinicPrefixes + "SELECT DISTINCT ?v { { " + pattern + " } UNION { GRAPH <urn:ontic:inferred> { " + pattern + " } } FILTER(!isBlank(?v)) } ORDER BY STR(?v)"
	return strings.ReplaceAll(w.rows(query(text).as(w.reader)), "http://clinic.example/", "")
}

func TestAGrantShowsDeclaredPropertiesUnlessItNamesMore(t *testing.T) {
	const patients = `allow contains {"type": "Patient"}` + "\n"
	for rules, want := range map[string]string{
		patients:                       "Patient",
		`allow contains {"type": "*"}`: "Patient c1",
		patients + `allow contains {"type": "Patient", "property": "http://clinic.example/insurer"}`: "Acme Patient",
		patients + `allow contains {"type": "*", "property": "http://clinic.example/insurer"}`:       "Acme Patient",
		patients + `allow contains {"type": "Patient", "property": "*"}`:                             "Acme Annie Patient",
		`allow contains {"type": "Patient", "property": "*"}`:                                        "",
	} {
		equal(t, rules, startWard(t, "", rules).values(":ann ?p ?v"), want)
	}
	const everything = `allow contains {"type": "*"}` + "\n" + `allow contains {"type": "*", "property": "*"}`
	equal(t, "an untyped subject", startWard(t, "", everything).values(":memo ?p ?v"), "loose")
}

func TestAnObjectThatLosesItsTypeStaysHidden(t *testing.T) {
	for _, rules := range []string{`allow contains {"type": "Patient"}`, `allow contains {"type": "*"}` + "\n" + `hide contains {"type": "Case"}`} {
		w := startWard(t, "", rules)
		for _, class := range []string{":Case", "<http://www.w3.org/2002/07/owl#NamedIndividual>"} {
			w.commit(clinicPrefixes + "DELETE WHERE { ?s a " + class + " }")
			equal(t, rules+": diagnoses", w.values("?s :diagnosis ?v"), "")
			equal(t, rules+": links", w.values(":ann :file ?v"), "")
		}
		w.fails(http.StatusForbidden, fault.Forbidden, update(clinicPrefixes+"INSERT DATA { :c1 a :Patient }").as(w.reader))
	}
}

func TestAViewHasWhatFollowsFromItAndWhatIsGrantedByName(t *testing.T) {
	const infers, patients = "rdfs: true\nrules: true", `allow contains {"type": "Patient"}` + "\n"
	w := startWard(t, infers, patients)
	equal(t, "classes, without the one that a hidden property gives", w.values(":ann a ?v"), "Patient Person")
	equal(t, "a superproperty", w.values(":ann :name ?v"), "Annie")
	equal(t, "a derived field", w.values(":ann :band ?v"), "")
	if described := w.expect(http.StatusOK, request{path: d + "/objects?type=Patient", token: w.reader}).body; strings.Contains(described, "band") {
		t.Errorf("a field that cannot be read is described: %s", described)
	}
	feed := w.expect(http.StatusOK, request{path: d + "/changes?after=1", token: w.reader}).body
	if !strings.Contains(feed, "Person") || strings.Contains(feed, "high") || strings.Contains(feed, "Watched") {
		t.Errorf("the feed is not the view's: %s", feed)
	}

	w = startWard(t, infers, patients+`allow contains {"type": "Patient", "property": "band"}`)
	contains(t, w.expect(http.StatusOK, request{path: d + "/objects?type=Patient", token: w.reader}).body, `"band"`)
	contains(t, w.expect(http.StatusOK, request{path: d + "/objects/Patient?filter=" + url.QueryEscape(`{"band": "high"}`), token: w.reader}).body, `"band":["high"]`)
}

func TestDeletingAnObjectDeletesAllOfIt(t *testing.T) {
	const path = d + "/objects/Patient/ann"
	for name, deletion := range map[string]request{
		"alone":      {method: "DELETE", path: path},
		"in a batch": {method: "POST", path: d + "/objects", body: `{"edits": [{"op": "delete", "type": "Patient", "id": "ann"}, {"type": "Patient", "id": "ann", "properties": {}}]}`},
	} {
		w := startWard(t, "", `allow contains {"type": "Patient"}`)
		w.commit(clinicPrefixes + `INSERT DATA { GRAPH :payroll { :ann :debt 9 } :c1 :of :ann }`)
		w.expect(http.StatusOK, request{method: "POST", path: path + "/annotations", body: `{"add_tags": ["old"], "counters": {"visits": 2}}`})
		w.expect(http.StatusOK, deletion.as(w.reader))
		w.do(request{method: "PUT", path: path, body: `{"properties": {"name": "Anne"}}`, token: w.reader})
		left := w.expect(http.StatusOK, request{path: d + "/data"}.header("Accept", "application/n-quads")).body
		equal(t, name+": quads with the ID", strings.Count(left, "/ann>"), 2)
		equal(t, name+": a hidden blank node is left", strings.Contains(left, "gout"), false)
		contains(t, left, "flu")
		contains(t, w.expect(http.StatusOK, request{method: "POST", path: path + "/annotations", body: `{"counters": {"visits": 1}}`}).body,
			`"tags":[],"notes":{},"counters":{"visits":1}`)
	}
}

func TestClearingAGraphSparesTheGraphsThatAWriterCannotSee(t *testing.T) {
	w := startWard(t, "", `allow contains {"type": "Patient"}`)
	w.commit(clinicPrefixes + `INSERT DATA { GRAPH :payroll { :ann :debt 9 } }`)
	w.expect(http.StatusOK, update("CLEAR DEFAULT").as(w.reader))
	w.fails(http.StatusForbidden, fault.Forbidden, update(clinicPrefixes+"INSERT DATA { :ann a :Patient }").as(w.reader))
	w.expect(http.StatusOK, turtle("POST", "/load", clinicPrefixes+":ann a :Patient .").as(w.reader))
	equal(t, "left", w.rows(query(clinicPrefixes+"SELECT DISTINCT ?o { { :ann :risk ?o } UNION { GRAPH ?g { :ann :debt ?o } } }")), "9")
}

func TestARestrictedUpdateDeletesAnObjectWholeOrNotAtAll(t *testing.T) {
	w := startWard(t, "", `allow contains {"type": "Patient"}`)
	w.commit(clinicPrefixes + `INSERT DATA { GRAPH :payroll { :ann :debt 9 } }`)
	w.fails(http.StatusForbidden, fault.Forbidden, update(clinicPrefixes+"DELETE { :ann ?p ?o } INSERT { :anne ?p ?o } WHERE { :ann ?p ?o }").as(w.reader))
	w.fails(http.StatusForbidden, fault.Forbidden, update(clinicPrefixes+"DROP GRAPH :none ; DELETE { :ann ?p ?o } INSERT { :anne ?p ?o } WHERE { :ann ?p ?o }").as(w.reader))
	w.expect(http.StatusOK, update(clinicPrefixes+"DELETE WHERE { :ann ?p ?o }").as(w.reader))
	equal(t, "left", w.rows(query(clinicPrefixes+"SELECT ?o { :ann ?p ?o }")), "")
}

func TestAnInferredTypeDoesNotStandInForALostOne(t *testing.T) {
	s := start(t, service.Config{})
	s.install(packageOf(t, "rdfs: true", `:name rdfs:domain :Person . :Patient rdfs:subClassOf :Person . :Room a rdfs:Class . :floor rdfs:domain :Room .
		:Shape sh:targetClass :Patient ; sh:property [ sh:path :ward ] .`,
		`allow contains {"type": "Person"}`+"\n"+`allow contains {"type": "Room"}`+"\n"+`allow contains {"type": "Patient", "filter": {"ward": "open"}}`), "")
	w := ward{s, s.token(inKorea())}
	for i := range 200 { // So many are also judged by the block.
		s.commit(clinicPrefixes + fmt.Sprintf(`INSERT DATA { :p%d a :Patient ; :name "hidden" ; :ward "closed" . :r%[1]d :floor 1 }`, i))
	}
	s.commit(clinicPrefixes + `INSERT DATA { :bo a :Person ; :name "Bo" } ; DELETE WHERE { ?s a :Patient }`)
	equal(t, "names", w.values("?s :name ?v"), "Bo")
	equal(t, "rooms, which are typed by inference alone", w.rows(query(clinicPrefixes+"SELECT (COUNT(*) AS ?n) { ?s a :Room }").as(w.reader)), "200")
}

func TestWhatAReplacedVersionHidStaysHiddenWhateverElseHasItsNames(t *testing.T) {
	const (
		patients = `allow contains {"type": "Patient"}` + "\n"
		all      = `allow contains {"type": "*"}` + "\n" + `allow contains {"type": "Patient", "property": "*"}` + "\n"
	)
	shapes := func(fields ...string) string {
		text := `:Secret a rdfs:Class . :RoomShape sh:targetClass :Room ; sh:property [ sh:path :locked ], [ sh:path :taxId ] .
			:Shape sh:targetClass :Patient ; sh:property [ sh:path :name ]`
		for _, field := range fields {
			text += ", [ sh:path :" + field + " ]"
		}
		return text + " . "
	}
	hide := func(field string) string { return `hide contains {"type": "Patient", "property": "` + field + `"}` }
	unless := func(field string) string {
		return `allow contains {"type": "Patient", "filter": {"not": {"` + field + `": true}}}`
	}
	rename := func(from, to string) string {
		return "DELETE { ?s :" + from + " ?o } INSERT { ?s :" + to + " ?o } WHERE { ?s :" + from + " ?o }"
	}
	const hideSecrets = `hide contains {"type": "Secret"}`
	for name, c := range map[string]struct {
		shapes, rules   [2]string
		data, migration string
		then            string // an update in place of the rollback
	}{
		"a subclass of a hidden class": {
			[2]string{shapes() + ":Spy rdfs:subClassOf :Secret .", shapes() + ":Agent rdfs:subClassOf :Secret ."}, [2]string{patients + hideSecrets, patients + hideSecrets},
			`:x a :Patient, :Spy ; :name "hidden"`, "DELETE { ?s a :Spy } INSERT { ?s a :Agent } WHERE { ?s a :Spy }", "",
		},
		"a filter's field that another type has": {
			[2]string{shapes("vip"), shapes("locked")}, [2]string{unless("vip"), unless("locked")},
			`:x a :Patient ; :vip true ; :name "hidden"`, rename("vip", "locked"), "",
		},
		"a property that another type has": {
			[2]string{shapes("ssn"), shapes("taxId")}, [2]string{all + hide("ssn"), all + hide("taxId")},
			`:x a :Patient ; :ssn "hidden"`, rename("ssn", "taxId"), "",
		},
		"a property that only another type keeps": {
			[2]string{shapes("taxId"), shapes()}, [2]string{all + hide("taxId"), all},
			`:x a :Patient ; :taxId "hidden"`, "", "CLEAR GRAPH :none",
		},
		"an object of a retired class that loses it": {
			[2]string{shapes() + ":F sh:targetClass :File ; sh:property [ sh:path :code ] .", shapes()}, [2]string{all + `hide contains {"type": "File"}`, all},
			`:x a :File ; :code "hidden"`, "", "DELETE DATA { :x a :File }",
		},
	} {
		s := start(t, service.Config{})
		s.install(packageOf(t, "", c.shapes[0], c.rules[0]), "")
		s.commit(clinicPrefixes + `INSERT DATA { :ann a :Patient ; :name "Ann" . ` + c.data + " }")
		s.install(packageOf(t, "", c.shapes[1], c.rules[1]), c.migration)
		if c.then == "" {
			s.expect(http.StatusOK, request{method: "POST", path: d + "/ontology/rollback?version=1"})
		} else {
			s.commit(clinicPrefixes + c.then)
		}
		equal(t, name, ward{s, s.token(inKorea())}.values("?s ?p ?v FILTER isLiteral(?v)"), "Ann")
	}
}

func TestARollbackIsRefusedWhenAFlagHasMovedToAFieldThatBothVersionsHave(t *testing.T) {
	unless := func(field string) *ontology.Package {
		return packageOf(t, "", `:Shape sh:targetClass :Patient ; sh:property [ sh:path :vip ], [ sh:path :locked ] .`,
			`allow contains {"type": "Patient", "filter": {"not": {"`+field+`": true}}}`)
	}
	s := start(t, service.Config{})
	s.install(unless("vip"), "")
	s.commit(clinicPrefixes + `INSERT DATA { :x a :Patient ; :vip true }`)
	s.install(unless("locked"), "DELETE { ?s :vip ?o } INSERT { ?s :locked ?o } WHERE { ?s :vip ?o }")
	s.fails(http.StatusUnprocessableEntity, fault.Precondition("migration"), request{method: "POST", path: d + "/ontology/rollback?version=1"})
}

func TestARollbackIsRefusedWhenAValueChangedWhileItsFieldHadAnotherName(t *testing.T) {
	unless := func(field, value string) *ontology.Package {
		return packageOf(t, "", `:Shape sh:targetClass :Patient ; sh:property [ sh:path :`+field+` ] .`,
			fmt.Sprintf(`allow contains {"type": "Patient", "filter": {%q: {"ne": %q}}}`, field, value))
	}
	s := start(t, service.Config{})
	s.install(unless("ward", "closed"), "")
	s.commit(clinicPrefixes + `INSERT DATA { :x a :Patient ; :ward "closed" }`)
	s.install(unless("unit", "shut"), `DELETE { ?s :ward ?o } INSERT { ?s :unit "shut" } WHERE { ?s :ward ?o }`)
	s.install(unless("ward", "shut"), "DELETE { ?s :unit ?o } INSERT { ?s :ward ?o } WHERE { ?s :unit ?o }")
	s.fails(http.StatusUnprocessableEntity, fault.Precondition("migration"), request{method: "POST", path: d + "/ontology/rollback?version=1"})
}

func TestApplyNamesEveryKindOfWidening(t *testing.T) {
	const shapes = wardShapes + ":S sh:targetClass :Case ; sh:property [ sh:path :of ; sh:class :Patient ] ."
	const grants = `allow contains {"type": "Case"}` + "\n" + `allow contains {"type": "Patient", "filter": {"name": input.actor.attributes.charge}} if "nurse" in input.actor.roles` + "\n"
	for lifted, want := range map[string]string{
		`hide contains {"type": "Watched"}`:                     "[any token with no role] [objects of granted types that are also Watched]",
		`hide contains {"type": "Patient", "property": "^of"}`:  "[role nurse] [Patient.",
		`hide contains {"type": "Patient", "property": "risk"}`: "[role nurse] [Patient.risk]",
	} {
		s := start(t, service.Config{})
		s.install(packageOf(t, "", shapes, grants+lifted), "")
		contains(t, fmt.Sprint(s.install(packageOf(t, "", shapes, grants), "").Widens), want)
	}
}

func TestAPlainFileThatAddsALabelKeepsTheHierarchy(t *testing.T) {
	w := startWard(t, "", `allow contains {"type": "Person"}`)
	w.expect(http.StatusOK, turtle("PUT", "/ontology", clinicPrefixes+`:Patient rdfs:label "Patient" .`))
	equal(t, "superclasses", w.values(":Patient rdfs:subClassOf ?v"), "Person")
	w.fails(http.StatusBadRequest, fault.InvalidArguments, turtle("PUT", "/ontology", "# nothing\n"))
}

func TestClearingReachesTheHiddenPropertiesInTheGraphsThatItNames(t *testing.T) {
	for text, want := range map[string]string{"CLEAR DEFAULT": "9", "CLEAR ALL": ""} {
		w := startWard(t, "", `allow contains {"type": "Patient"}`+"\n"+`graphs contains "*"`)
		w.commit(clinicPrefixes + `INSERT DATA { GRAPH :payroll { :ann :debt 9 } }`)
		w.expect(http.StatusOK, update(text).as(w.reader))
		equal(t, text, w.rows(query(clinicPrefixes+"SELECT ?o { :ann ?p ?o }")), want)
		reloaded := w.do(turtle("POST", "/load", clinicPrefixes+":ann a :Patient .").as(w.reader))
		equal(t, text+": a new object may have the ID", reloaded.StatusCode == http.StatusOK, want == "")
	}
}
