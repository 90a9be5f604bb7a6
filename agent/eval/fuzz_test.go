package eval

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func FuzzSuites(f *testing.F) {
	for _, name := range []string{"setup", "beds", "transfers"} {
		f.Add(must(os.ReadFile(filepath.Join(hospital, "cases", name+".yaml"))))
	}
	example, path := must(readPackage(hospital)), filepath.Join(f.TempDir(), "cases.yaml")
	f.Fuzz(func(t *testing.T, text []byte) {
		if err := os.WriteFile(path, text, 0o600); err != nil {
			t.Fatal(err)
		}
		pkg := &casePackage{contracts: example.contracts, actors: maps.Clone(example.actors), services: Services{}}
		if pkg.addSuite(path) != nil {
			return
		}
		asserts := func(s step) bool { return s.Expect != nil || len(s.Visible)+len(s.Hidden) > 0 }
		for _, c := range pkg.checks {
			if c.check(pkg) == nil && !slices.ContainsFunc(c.Steps, asserts) {
				t.Fatalf("case %q asserts nothing", c.Name.text)
			}
		}
	})
}

func FuzzCases(f *testing.F) {
	f.Add([]byte(`- name: a
  level: parallel
  actor: {id: x, roles: [r], attributes: {limit: 25}}
  goal: g
  approver: {actor: {id: y}, verdict: approve}
  faults: [{before: get_object, error: TIMEOUT}]
  carrier: {upgrade: [stall]}
  expect: {paths: [[read, a+b|c]], says: [late], requests: [{action: a, params: {n: 1}, state: denied}]}
  script: [{calls: [{get_object: {object_id: o}}, {respond: "{"}], delay: 1s}, {say: done}]
`))
	path := filepath.Join(f.TempDir(), "cases.yaml")
	f.Fuzz(func(t *testing.T, text []byte) {
		if err := os.WriteFile(path, text, 0o600); err != nil {
			t.Fatal(err)
		}
		cases, _ := readCases(path)
		for _, c := range cases {
			if slices.ContainsFunc(c.Expect.Paths, func(p Path) bool { return p.admits(nil) }) {
				t.Fatalf("a run without calls follows a path of case %q", c.Name)
			}
		}
	})
}
