package main

import (
	"fmt"
	"net/http"
	"os"

	"github.com/onticdb/ontic/dataset"
)

// timeOntology changes the package under the data. The first installation is server/apply.
func (s *serverBenchmark) timeOntology() error {
	change := func(name, text string) func() error {
		return func() error {
			if err := os.WriteFile(s.path("catalog", name), []byte(text), 0o600); err != nil {
				return err
			}
			return s.server.applyPackage()
		}
	}
	const shape = prologue + `PREFIX sh: <http://www.w3.org/ns/shacl#>
:StockLimit sh:targetClass :Part ; sh:path :stock ; sh:maxInclusive 1000000000 .`
	return s.scenario(
		s.repeated(job{"apply/the same package", func(int) error {
			return s.server.cli(`"changed": false`, "apply", "--format", "json", "--dataset", datasetName, s.path("catalog"))
		}}),
		s.timed("apply/a new policy", change("policies/audit.rego", "package ontic.audit\n\nallow := true\n")),
		s.timed("apply/a new shape", change("limit.ttl", shape)),
		s.repeated(s.admin.findJob("apply/compare two versions", "StockLimit", 1, "/ontology/diff?from=1")))
}

func (s *serverBenchmark) timeBackup() error {
	restored, err := s.newServer("restored")
	if err != nil {
		return err
	}
	defer restored.kill()
	file := s.path("all.bak")
	return s.scenario(
		s.timed("backup/write", func() error { return s.server.cli("checked its checksum", "backup", "--out", file) }),
		s.timed("backup/restore", func() error { return s.expect(nil, datasetName, "restore", file, "--data-dir", restored.dir) }),
		s.timed("backup/start the restored server", restored.start),
		untimed(func() error { return sameState(s.admin, restored.dataset(datasetName)) }))
}

func (s *serverBenchmark) timeRestart() error {
	var before string
	return s.scenario(
		untimed(func() (err error) {
			before, err = latestCommit(s.admin)
			s.server.kill()
			return err
		}),
		s.timed("server/restart after a crash", s.server.start),
		untimed(func() error { return s.admin.find(before, 1, "") }))
}

// sameState fails unless a copy of a dataset has the original's latest commit and size.
func sameState(original, copied caller) error {
	info, err := decode[dataset.Info](original, http.MethodGet, "", "")
	if err != nil {
		return err
	}
	other, err := decode[dataset.Info](copied, http.MethodGet, "", "")
	if err == nil && (other.Commit.ID != info.Commit.ID || other.Quads != info.Quads) {
		err = fmt.Errorf("the copy has %d quads at commit %s, not %d at %s", other.Quads, other.Commit.ID, info.Quads, info.Commit.ID)
	}
	return err
}
