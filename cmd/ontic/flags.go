package main

import (
	"errors"

	"github.com/spf13/cobra"
)

func registerDryRun(cmd *cobra.Command, dryRun *bool) {
	cmd.Flags().BoolVar(dryRun, "dry-run", false, "show what would change or why it would be refused, and change nothing")
}

// registerNonEmpty adds a flag that narrows what a command does. An empty value, which an unset shell
// variable gives, must not pass for leaving the flag out.
func registerNonEmpty(cmd *cobra.Command, value *string, name, usage string) {
	cmd.Flags().Func(name, usage, func(text string) error {
		if text == "" {
			return errors.New("it must not be empty")
		}
		*value = text
		return nil
	})
}

func mustRequire(cmd *cobra.Command, flags ...string) {
	for _, flag := range flags {
		if err := cmd.MarkFlagRequired(flag); err != nil {
			panic(err)
		}
	}
}
