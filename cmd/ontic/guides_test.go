package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	fencedBlock   = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	serverCommand = regexp.MustCompile(`(?m)^(?:ontic|go run \./cmd/ontic) (serve|demo)(?: +#.*)?\n`)
	// otherPrograms are commands that take too long.
	otherPrograms = regexp.MustCompile(`(?m)^go (test|install) .*\n`)
)

// A guideStep is a page's "sh" block. A comment "# exits 1" at its end gives its status, and a "text"
// block after it gives lines that it must print, in which "..." stands for anything. Commands that
// cannot run here go in a "shell" block.
type guideStep struct{ commands, output string }

// TestGuides follows the pages that start a server of their own.
func TestGuides(t *testing.T) {
	for _, name := range []string{"README.md", "docs/start.md", "docs/agents.md", "docs/federation.md", "docs/policy.md", "examples/hospital/README.md"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			page := readGuide(t, name)
			server := serverCommand.FindStringSubmatch(page)
			if server == nil {
				t.Fatal("the page starts no server")
			}
			followGuide(t, page, server[1])
		})
	}
}

// TestManualExamples runs the examples of the other pages, each page beside a fresh demo.
func TestManualExamples(t *testing.T) {
	for _, name := range []string{
		"actions", "audit", "cases", "cli", "concepts", "evaluation", "formats", "history", "undo", "http", "inference", "mappings", "notifications", "objects",
		"operations", "packages", "results", "search", "security", "sparql", "sparql-functions", "tables", "traversals", "typed-clients", "validation",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			followGuide(t, readGuide(t, "docs/"+name+".md"), "demo")
		})
	}
}

// readGuide returns a page, or skips the test if a program that the pages call is missing.
func readGuide(t *testing.T, name string) string {
	for _, program := range []string{"sh", "curl", "awk"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip("the guides need", program)
		}
	}
	text, err := os.ReadFile(filepath.Join("..", "..", name))
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

// followGuide starts "ontic serve" or "ontic demo" on a free port, and runs the page's other commands
// in one shell, in a folder that holds a copy of the examples.
func followGuide(t *testing.T, page, server string) { followGuideWith(t, page, nil, server) }

// followGuideWith is followGuide with more of an environment, and the server's own arguments.
func followGuideWith(t *testing.T, page string, env []string, server ...string) {
	dir := t.TempDir()
	if err := os.CopyFS(filepath.Join(dir, "examples"), os.DirFS(filepath.Join("..", "..", "examples"))); err != nil {
		t.Fatal(err)
	}
	env = append(env, "PATH="+os.Getenv("PATH"), "HOME="+dir)
	p, err := startProcess(dir, env, append(server, "--listen", "127.0.0.1:0")...)
	if err != nil {
		t.Fatal(err)
	}
	defer func() {
		if err := p.stop(os.Interrupt); err != nil {
			t.Error("stopping the server:", err)
		}
	}()

	steps := guideSteps(strings.ReplaceAll(page, "http://"+defaultAddress, p.url))
	shell := exec.CommandContext(t.Context(), "sh", "-ec", guideScript(steps))
	shell.Dir, shell.Env = dir, slices.Concat(env, []string{"ONTIC_SERVER=" + p.url})
	all, err := shell.CombinedOutput()
	outputs := strings.Split(string(all), "\x00")
	if err != nil {
		t.Fatalf("%v:\n%s\nprinted:\n%s", err, steps[len(outputs)-1].commands, outputs[len(outputs)-1])
	}
	for i, step := range steps {
		if err := step.check(outputs[i]); err != nil {
			t.Errorf("%s\n%v, but:\n%s", step.commands, err, outputs[i])
		}
	}
}

func guideSteps(page string) (steps []guideStep) {
	for _, block := range fencedBlock.FindAllStringSubmatch(page, -1) {
		switch language, text := block[1], block[2]; {
		case language == "sh":
			steps = append(steps, guideStep{commands: otherPrograms.ReplaceAllString(serverCommand.ReplaceAllString(text, ""), "")})
		case language == "text" && len(steps) > 0:
			steps[len(steps)-1].output += text
		}
	}
	return steps
}

// guideScript ends each step's output with a zero byte.
func guideScript(steps []guideStep) string {
	var script strings.Builder
	for _, step := range steps {
		commands, refused := strings.CutSuffix(step.commands, "# exits 1\n")
		if refused {
			commands += "&& { echo 'It succeeded.'; exit 1; } || [ $? = 1 ]\n"
		}
		script.WriteString(commands + "printf '\\000'\n")
	}
	return script.String()
}

func (s guideStep) check(output string) error {
	lines := strings.Split(output, "\n")
	for shown := range strings.Lines(s.output) {
		pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(shown)), `\.\.\.`, ".*")
		at := slices.IndexFunc(lines, regexp.MustCompile(`^\s*`+pattern+`\s*$`).MatchString)
		if at < 0 {
			return fmt.Errorf("does not print %q", shown)
		}
		lines = lines[at+1:]
	}
	return nil
}
