package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func FuzzConfig(f *testing.F) {
	f.Add("listen: 127.0.0.1:0\ndataDir: data\ndiskReserve: 1GiB\nlog: {format: json, level: warn}\nlimits: {queryTimeout: 5s, queryMemory: 64MiB}\n" +
		"cors: {origins: ['*']}\ntls: {certFile: a, keyFile: b}\nservices: {carrier: {url: 'http://127.0.0.1:1'}}\n")
	f.Add(`cluster: {certificates: certs, members: [{name: n1, http: "a:1", raft: "a:2"}]}
enclaves:
  north:
    dataset: rail
    bundleKeys: [core.pub]
    deltaKeys: [north.pub]
    actors: {ann: {roles: [dispatcher], attributes: {limit: 3}}}
    cluster: {certificates: north, members: [{name: e1, http: "b:1", raft: "b:2"}]}
`)
	path := filepath.Join(f.TempDir(), "fleet.yaml")
	f.Fuzz(func(t *testing.T, text string) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		c, err := readConfigOf(path, "e1")
		if err != nil && !strings.HasPrefix(err.Error(), path+": ") {
			t.Fatalf("the error does not name the file: %v", err)
		}
		if err == nil && c.DataDir != "" && !filepath.IsAbs(c.DataDir) {
			t.Fatalf("the data directory %q is not resolved against the file", c.DataDir)
		}
	})
}
