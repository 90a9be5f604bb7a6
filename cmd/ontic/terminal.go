package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"golang.org/x/term"
)

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// printable escapes the control characters with which data could drive a terminal, except for line
// breaks and tabs.
func printable(text string) string {
	var safe strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			fmt.Fprintf(&safe, `\u%04X`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

func printError(w io.Writer, err error) {
	fmt.Fprintln(w, "ontic:", printable(err.Error()))
}
