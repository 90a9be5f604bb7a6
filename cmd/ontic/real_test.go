package main

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/onticdb/ontic/internal/shareddata"
)

const testToken = "a-token-for-tests-0123456789"

// A site is a server process and the command line that talks to it.
type site struct {
	t   *testing.T
	dir string
	*process
}

func startSite(t *testing.T, dir string) *site {
	t.Helper()
	p, err := startProcess(dir, []string{"HOME=" + dir, adminTokenVariable + "=" + testToken}, "serve", "--data-dir", "data", "--listen", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = p.stop(os.Kill) })
	return &site{t, dir, p}
}

// ontic requires an exit status, and returns both outputs.
func (s *site) ontic(status int, args ...string) string {
	s.t.Helper()
	cmd := exec.Command("ontic", args...)
	cmd.Env = []string{"HOME=" + s.dir, "ONTIC_SERVER=" + s.url, "ONTIC_TOKEN=" + testToken}
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status {
		s.t.Fatalf("ontic %s: %v, want status %d\n%s", strings.Join(args, " "), err, status, output)
	}
	return string(output)
}

// count asks over plain HTTP for the number of solutions of a pattern.
func (s *site) count(dataset, pattern string) int {
	s.t.Helper()
	query := url.QueryEscape("SELECT (COUNT(*) AS ?n) {" + pattern + "}")
	request, err := http.NewRequestWithContext(s.t.Context(), http.MethodGet, s.url+"/v1/datasets/"+dataset+"/sparql?query="+query, nil)
	if err != nil {
		s.t.Fatal(err)
	}
	request.SetBasicAuth("", testToken)
	request.Header.Set("Accept", "text/csv")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body) // a short body is no number
	n, err := strconv.Atoi(strings.TrimSpace(strings.TrimPrefix(string(body), "n\r\n")))
	if err != nil {
		s.t.Fatalf("%s: %s", response.Status, body)
	}
	return n
}

const everything = "{ ?s ?p ?o FILTER NOT EXISTS { GRAPH ?any { ?s ?p ?o } } } UNION { GRAPH ?g { ?s ?p ?o } }"

// published is what another parser made of each file in a folder; nil for an invalid one.
func published(t *testing.T, folder string) map[string]*int {
	t.Helper()
	var expected struct {
		Files map[string]struct {
			Triples *int
			// Lenient counts a file with an IRI that only the Turtle grammar admits.
			Lenient *int `json:"triples_lenient"`
		}
	}
	text, err := os.ReadFile(shareddata.Path(t, "real/"+folder+"/expected.json"))
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(text, &expected); err != nil {
		t.Fatal(err)
	}
	counts := map[string]*int{}
	for name, file := range expected.Files {
		counts[shareddata.Path(t, "real/"+folder+"/"+name)] = cmp.Or(file.Triples, file.Lenient)
	}
	return counts
}

func TestSodaHallSurvivesAKill(t *testing.T) {
	file := shareddata.Path(t, "real/brick/data/soda_brick.ttl")
	const vavs = "?vav a <https://brickschema.org/schema/Brick#VAV>"
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	wantVAVs := len(regexp.MustCompile(`\ba brick:VAV\b`).FindAll(text, -1))
	check := func(s *site) {
		if got, want := s.count("soda", everything), *published(t, "brick")[file]; got != want {
			t.Errorf("%d triples, want %d", got, want)
		}
		if got := s.count("soda", vavs); got != wantVAVs || got == 0 {
			t.Errorf("%d VAVs, want %d", got, wantVAVs)
		}
	}
	s := startSite(t, t.TempDir())
	s.ontic(0, "load", "--dataset", "soda", file)
	check(s)
	if s.stop(os.Kill) == nil {
		t.Fatal("the server was not killed")
	}
	check(startSite(t, s.dir))
}

func TestPublishedFilesLoad(t *testing.T) {
	if testing.Short() {
		t.Skip("runs the command line for each of 96 files")
	}
	s := startSite(t, t.TempDir())
	valid, invalid := 0, 0
	for _, folder := range []string{"brick", "dcat-ap", "fibo", "gist", "schemaorg"} {
		for file, want := range published(t, folder) {
			if want == nil {
				invalid++
				message := s.ontic(exitUnjudged, "load", "--dataset", "refused", file)
				if !regexp.MustCompile(regexp.QuoteMeta(filepath.Base(file)) + `:\d+:\d+: `).MatchString(message) {
					t.Errorf("no line and column in: %s", message)
				}
				continue
			}
			valid++
			s.ontic(0, "load", "--dataset", "file", file)
			if got := s.count("file", everything); got != *want {
				t.Errorf("%s: %d triples, want %d", file, got, *want)
			}
			s.ontic(0, "dataset", "drop", "file")
		}
	}
	if valid != 94 || invalid != 2 {
		t.Errorf("%d valid and %d invalid files", valid, invalid)
	}
	if list := s.ontic(0, "dataset", "list", "--format", "json"); list != "[]\n" {
		t.Errorf("refused loads left %s", list)
	}
}
