package main

import (
	"net/http/httptest"

	"github.com/rogpeppe/go-internal/testscript"
	"go.yaml.in/yaml/v3"

	"github.com/onticdb/ontic/agent/scripted"
)

// startModel is "model FILE": it serves the turns in the file, and names that model in the environment.
func startModel(ts *testscript.TestScript, _ bool, args []string) {
	var turns []scripted.Turn
	ts.Check(yaml.Unmarshal([]byte(ts.ReadFile(args[0])), &turns))
	model := httptest.NewServer(scripted.New(turns))
	ts.Defer(model.Close)
	ts.Setenv("ONTIC_MODEL_URL", model.URL)
	ts.Setenv("ONTIC_MODEL", "scripted")
}
