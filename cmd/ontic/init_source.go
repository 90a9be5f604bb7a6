package main

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/onticdb/ontic/sources/database"
	"github.com/onticdb/ontic/sources/draft"
)

func hasExtension(path, list string) bool {
	return slices.Contains(strings.Fields(list), strings.ToLower(filepath.Ext(path)))
}

// databaseURL returns the URL of the database that --from names, or "".
func databaseURL(from string) string {
	switch {
	case strings.HasPrefix(strings.ToLower(from), "sqlite:") || strings.Contains(from, "://"):
		return from
	case hasExtension(from, ".db .sqlite .sqlite3"):
		return "sqlite:" + from
	}
	return ""
}

// isSource tells a database or a table file from RDF. An .xls file counts, to get the reader's advice.
func isSource(from string) bool {
	return databaseURL(from) != "" || hasExtension(from, ".csv .tsv .tab .psv .txt .xlsx .xlsm .xls")
}

func initFromSource(cmd *cobra.Command, folder, name, from string) error {
	schema, err := inspectSource(cmd.Context(), from)
	if err != nil {
		return err
	}
	files, err := schema.Files(name)
	if err != nil {
		return err
	}
	if err := writeScaffold(cmd, files, folder); err != nil {
		return err
	}
	printNotes(cmd.ErrOrStderr(), schema.Notes...)
	run, err := mapCommand(filepath.Join(folder, filepath.FromSlash(schema.MappingFile())), from)
	if err != nil {
		return err
	}
	fmt.Fprintln(cmd.ErrOrStderr(), "Next:", printable(run+" | ontic check "+shellQuote(folder)+" --data -"))
	fmt.Fprintf(cmd.ErrOrStderr(), "Then, with %s among the sources in the server's configuration:\n"+
		"  ontic apply --dataset %[1]s %s\n  ontic source sync --dataset %[1]s %[1]s\n", schema.Source, printable(shellQuote(folder)))
	return nil
}

func inspectSource(ctx context.Context, from string) (*draft.Schema, error) {
	if text := databaseURL(from); text != "" {
		address, err := database.Parse(text)
		if err != nil {
			return nil, err
		}
		return draft.FromDatabase(ctx, address)
	}
	file, err := os.Open(from)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return draft.FromFile(file, filepath.Base(from))
}

// mapCommand returns the command that runs a drafted mapping. It never repeats a password.
func mapCommand(mapping, from string) (string, error) {
	if text := databaseURL(from); text != "" {
		argument := shellQuote(text)
		if parsed, err := url.Parse(text); strings.Contains(text, "://") && (err != nil || parsed.Redacted() != text || parsed.RawQuery != "") {
			argument = `"$` + databaseVariable + `"`
		}
		return "ontic map " + shellQuote(mapping) + " --database " + argument + " --to ntriples", nil
	}
	if filepath.Dir(from) == "." {
		return "ontic map " + shellQuote(mapping) + " --to ntriples", nil
	}
	// The mapping has only the file's name, which is found from the working directory.
	mapping, err := filepath.Abs(mapping)
	return fmt.Sprintf("(cd %s && ontic map %s --to ntriples)", shellQuote(filepath.Dir(from)), shellQuote(mapping)), err
}
