package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
)

// Jobs that hold all the data in memory, or load it many times, are timed up to this many triples.
const maxInMemoryTriples = 1_000_000

// command runs the binary to its end.
func (r *benchmark) command(out io.Writer, env []string, args ...string) error {
	var diagnostics bytes.Buffer
	cmd := exec.Command(r.binary, args...)
	cmd.Stdout, cmd.Stderr, cmd.Env = out, &diagnostics, append(os.Environ(), env...)
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("ontic %s: %w: %s", args[0], err, diagnostics.Bytes())
	}
	return nil
}

// expect runs the binary, and fails unless it prints a text.
func (r *benchmark) expect(env []string, text string, args ...string) error {
	var out strings.Builder
	if err := r.command(&out, env, args...); err != nil {
		return err
	}
	return checkContains(out.String(), text, 1)
}

func (r *benchmark) commandJob(name, text string, args ...string) job {
	return job{name, func(int) error { return r.expect(nil, text, args...) }}
}

// readJob reads a file, which must hold the catalog.
func (r *benchmark) readJob(name, path string) job {
	return r.commandJob(name, strconv.Itoa(r.data.triples()), "query", "--data", path, "SELECT (COUNT(*) AS ?n) { ?s ?p ?o }")
}

// timeFiles times the commands that need no server.
func (r *benchmark) timeFiles() error {
	jobs := []job{
		r.commandJob("start-up", "true", "query", "ASK {}"),
		r.commandJob("validate", `"conforms":true`, "validate", "--format", "json", "--shapes", r.path("catalog", "shapes.ttl"), r.file),
		r.readJob("read turtle", r.file),
	}
	if r.size <= maxInMemoryTriples {
		jobs = append(jobs, r.commandJob("eval of two cases", `"passed": 2`, "eval", "--format", "json", r.path("catalog")))
	}
	err := errors.Join(r.repeat("cli/", jobs...), r.timeMapping())
	if err != nil {
		return err
	}
	formats := [][2]string{{"ntriples", "nt"}, {"nquads", "nq"}}
	if r.size <= maxInMemoryTriples {
		formats = append(formats, [][2]string{{"turtle", "ttl"}, {"trig", "trig"}, {"rdfxml", "rdf"}, {"jsonld", "jsonld"}}...)
	}
	for _, format := range formats {
		path := r.path("converted." + format[1])
		write, read := "cli/write "+format[0], r.readJob("cli/read "+format[0], path)
		if !r.wants(write) && !r.wants(read.name) {
			continue
		}
		err := r.once(write, func() error { return r.convert(format[0], path) })
		if err == nil && format[0] != "turtle" {
			err = r.repeat("", read)
		}
		if err = errors.Join(err, os.Remove(path)); err != nil {
			return err
		}
	}
	return nil
}

func (r *benchmark) convert(format, path string) error {
	return writeFile(path, func(w io.Writer) error { return r.command(w, nil, "convert", r.file, "--to", format) })
}
