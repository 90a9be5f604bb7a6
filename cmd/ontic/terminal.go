package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/terminal"
	"github.com/onticdb/ontic/validation/report"
)

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// printable escapes the control characters with which data could drive a terminal, except for line
// breaks and tabs.
func printable(text string) string { return terminal.Escape(text, "\n\t") }

func printError(w io.Writer, err error) {
	if refusal, ok := client.Report(err); ok && len(refusal.Results) > 0 {
		_ = refusal.Write(w, report.Text) // there is nowhere else to report to
	}
	fmt.Fprintln(w, "ontic:", printable(err.Error()))
	switch {
	case fault.Is(err, fault.Unauthenticated):
		fmt.Fprintln(w, "Set ONTIC_TOKEN to a token of that server.")
	case lacksReadAt(err):
		fmt.Fprintln(w, "Read the object with 'ontic object get', and give its read_at with --read-at.")
	case errors.Is(err, syscall.ECONNREFUSED):
		fmt.Fprintln(w, "Start one with 'ontic serve', or name another with --server.")
	}
}

func formatTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}

func warn(cmd *cobra.Command, warnings ...string) {
	for _, warning := range warnings {
		fmt.Fprintln(cmd.ErrOrStderr(), "warning:", printable(warning))
	}
}

func shellQuote(word string) string {
	if regexp.MustCompile(`^[\w./:-]+$`).MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
