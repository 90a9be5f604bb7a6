package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
)

// A queryText is a query or an update, from the command line or a file.
type queryText struct {
	file, base string
	content    string
}

func (t *queryText) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&t.file, "file", "", "`file` that holds the text, or - for standard input")
	cmd.Flags().StringVar(&t.base, "base", "", "base `IRI` of the text (default: the URL of --file)")
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if len(args) > 1 || (len(args) == 1) == (t.file != "") {
			return errors.New("give the text as one quoted argument, or with --file")
		}
		return nil
	}
}

// read takes the text from the only argument, or else from the file.
func (t *queryText) read(cmd *cobra.Command, args []string) error {
	if len(args) > 0 && args[0] != stdinPath {
		if info, err := os.Stat(args[0]); err == nil && info.Mode().IsRegular() {
			return fmt.Errorf("%s is a file: give it as --file", args[0])
		}
		t.content = args[0]
		return nil
	}
	if t.file == "" || t.file == stdinPath {
		content, err := io.ReadAll(cmd.InOrStdin())
		t.content, t.file = string(content), "standard input"
		return err
	}
	content, err := os.ReadFile(t.file)
	if err != nil {
		return withoutOperation(err)
	}
	location, err := rdfio.FileURL(t.file)
	t.content, t.base = string(content), cmp.Or(t.base, location)
	return err
}

// locate makes a syntax error name the text's file, whether it was found here or by the server.
func (t *queryText) locate(err error) error {
	failure, ok := errors.AsType[*fault.Error](err)
	if !ok || failure.Code != fault.SyntaxError || t.file == "" {
		return err
	}
	var place rdf.SyntaxError
	if json.Unmarshal(failure.Details, &place) != nil || place.File != "" {
		return err
	}
	place.File = t.file
	return place.Fault()
}
