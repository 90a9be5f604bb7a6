package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
)

// Formats that are sorted or parsed whole in memory are timed up to this many triples.
const maxInMemoryTriples = 1_000_000

// command runs the binary to its end.
func (r *run) command(out io.Writer, env []string, args ...string) error {
	var diagnostics bytes.Buffer
	cmd := exec.Command(r.binary, args...)
	cmd.Stdout, cmd.Stderr, cmd.Env = out, &diagnostics, append(os.Environ(), env...)
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("ontic %s: %w: %s", args[0], err, diagnostics.Bytes())
	}
	return nil
}

func (r *run) commandJob(name string, env []string, args ...string) job {
	return job{name, func(int) error { return r.command(nil, env, args...) }}
}

// timeFiles times the commands that need no server.
func (r *run) timeFiles() error {
	const count = "SELECT (COUNT(*) AS ?n) { ?s ?p ?o }"
	err := r.repeat("cli/",
		r.commandJob("start-up", nil, "query", "ASK {}"),
		r.commandJob("validate", nil, "validate", "--shapes", filepath.Join(r.dir, "catalog", "shapes.ttl"), r.file),
		r.commandJob("read turtle", nil, "query", "--data", r.file, count))
	if err != nil {
		return err
	}
	formats := [][2]string{{"ntriples", "nt"}, {"nquads", "nq"}}
	if r.size <= maxInMemoryTriples {
		formats = append(formats, [][2]string{{"turtle", "ttl"}, {"trig", "trig"}, {"rdfxml", "rdf"}, {"jsonld", "jsonld"}}...)
	}
	for _, format := range formats {
		path := filepath.Join(r.dir, "converted."+format[1])
		write, read := "cli/write "+format[0], r.commandJob("cli/read "+format[0], nil, "query", "--data", path, count)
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

func (r *run) convert(format, path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(r.command(file, nil, "convert", r.file, "--to", format), file.Close())
}
