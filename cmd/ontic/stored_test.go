package main

import (
	"archive/zip"
	"bytes"
	"cmp"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// storedSets holds a folder of files for each release whose data must stay readable.
const storedSets = "../../testdata/stored"

// storedHost is the only host name that a stored set may hold. Dragonboat records it in its files.
const storedHost = "example"

var newSet = flag.String("store", "", "write a new set of stored files under this `name`")

func TestStoredFilesOpen(t *testing.T) {
	sets, err := os.ReadDir(storedSets)
	if err != nil || len(sets) == 0 {
		t.Fatalf("no stored files: %v", err)
	}
	for _, set := range sets {
		for _, source := range []string{"directory", "backup"} {
			t.Run(set.Name()+"/"+source, func(t *testing.T) { runStoredScript(t, "open.txtar", set.Name(), source) })
		}
	}
}

func TestStoreNewFiles(t *testing.T) {
	if *newSet == "" {
		t.Skip("-store names no new set")
	}
	if host, _ := os.Hostname(); host != storedHost {
		t.Fatalf("the files would hold this host's name: see CONTRIBUTING.md for how to run as %q", storedHost)
	}
	runStoredScript(t, "write.txtar", *newSet, "")
}

func runStoredScript(t *testing.T, script, set, source string) {
	testscript.Run(t, testscript.Params{
		Files:               []string{filepath.Join("testdata", "stored", script)},
		RequireExplicitExec: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"capture": capture, "start": startServer, "shutdown": stopServer,
			"addresses": pickAddresses, "up": bringUp, "at": addressSite, "until": repeatUntil,
			"zip": zipFolder, "unzip": unzipFolder, "copy": copyFolder,
		},
		// The conditions are "from:SOURCE" and "after:DATE".
		Condition: func(condition string) (bool, error) {
			if wanted, ok := strings.CutPrefix(condition, "from:"); ok {
				return wanted == source, nil
			}
			date, err := time.Parse(time.DateOnly, strings.TrimPrefix(condition, "after:"))
			return time.Now().After(date), err
		},
		Setup: func(env *testscript.Env) error {
			env.Values[serverKey{}], env.Values[sitesKey{}] = new(scriptServer), sites{}
			folder, err := filepath.Abs(filepath.Join(storedSets, set))
			env.Setenv("SET", folder)
			env.Setenv("HOME", filepath.Join(env.WorkDir, ".home"))
			env.Setenv(adminTokenVariable, "the-admin-token-of-the-stored-files")
			return cmp.Or(err, os.CopyFS(filepath.Join(env.WorkDir, "rail"), os.DirFS("../../examples/rail")))
		},
	})
}

// zipFolder is "zip DATA_DIR FILE". Pebble notes the directory's path in files that are only for
// people to read; it is taken out of those, and must be in no other.
func zipFolder(ts *testscript.TestScript, _ bool, args []string) {
	dir, work := ts.MkAbs(args[0]), ts.Getenv("WORK")
	ts.Check(filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || entry.IsDir() || !strings.Contains(ts.ReadFile(path), work):
			return err
		case strings.HasPrefix(entry.Name(), "OPTIONS-"):
			return os.WriteFile(path, []byte(strings.ReplaceAll(ts.ReadFile(path), work, "")), 0o600)
		default:
			return fmt.Errorf("%s tells where it was written", path)
		}
	}))
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	ts.Check(cmp.Or(w.AddFS(os.DirFS(dir)), w.Close()))
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), archive.Bytes(), 0o600))
}

// unzipFolder is "unzip FILE FOLDER".
func unzipFolder(ts *testscript.TestScript, _ bool, args []string) {
	archive, err := zip.OpenReader(ts.MkAbs(args[0]))
	ts.Check(err)
	defer archive.Close()
	ts.Check(os.CopyFS(ts.MkAbs(args[1]), archive))
}

// copyFolder is "copy FROM TO". It overwrites nothing.
func copyFolder(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.CopyFS(ts.MkAbs(args[1]), os.DirFS(ts.MkAbs(args[0]))))
}
