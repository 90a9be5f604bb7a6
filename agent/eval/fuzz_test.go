package eval

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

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
