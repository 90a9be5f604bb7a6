// Command ontic is the Ontic server and its command line.
//
// A command only parses flags and prints. One that talks to a server gets its client through onServer
// or onDataset (remote.go), one that reads RDF files does so through an input (input.go), and the
// error that it returns decides the exit status.
package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/onticdb/ontic/internal/fault"
)

// The exit statuses besides success.
const (
	exitRefused  = 1 // the data or request was judged and refused
	exitUnjudged = 2 // it could not be judged: usage, syntax, I/O, ill-formed shapes
)

// errRefused ends a command that has already printed its verdict.
var errRefused = errors.New("refused")

func main() {
	paceCollector()
	err := newRootCommand().Execute()
	if err == nil {
		return
	}
	if !errors.Is(err, errRefused) {
		printError(os.Stderr, err)
	}
	os.Exit(exitStatus(err))
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "ontic",
		Short:         "An RDF store whose ontology is enforced at every commit",
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.PersistentFlags().String(caFlag, "", "PEM `file` of the CA that signed the server's certificate (default $ONTIC_CA_CERT)")
	root.PersistentFlags().String(serverFlag, "", "`URL` of the server (default $ONTIC_SERVER, or http://"+defaultAddress+")")
	root.PersistentFlags().Bool(localFlag, false, "in a cluster, read what the member has, with no need of a quorum")
	root.PersistentFlags().String(minCommitFlag, "", "in a cluster, read locally but no older than this commit `ID`")
	root.SetFlagErrorFunc(usageError)
	root.AddCommand(
		newConvertCommand(),
		newMapCommand(),
		newValidateCommand(),
		newQueryCommand(),
		newServeCommand(),
		newDemoCommand(),
		newLoadCommand(),
		newObjectCommand(),
		newUpdateCommand(),
		newExportCommand(),
		newApplyCommand(),
		newOntologyCommand(),
		newViolationsCommand(),
		newWhyCommand(),
		newSourceCommand(),
		newWebhookCommand(),
		newHistoryCommand(),
		newDatasetCommand(),
		newTokenCommand(),
		newClusterCommand(),
		newBackupCommand(),
		newRestoreCommand(),
		newToolCommand(),
		newMCPCommand(),
		newRequestCommand(),
		newApprovalCommand(),
		newStageCommand(),
		newAuditCommand(),
		newAgentCommand(),
		newEvalCommand(),
		newCheckCommand(),
		newInitCommand(),
		newAnnotationCommand(),
		newBundleCommand(),
		newEnclaveCommand(),
		newVersionCommand(),
	)
	explainArguments(root)
	return root
}

// explainArguments makes a wrong number of arguments, or a missing flag, show how each command is used.
func explainArguments(parent *cobra.Command) {
	for _, cmd := range parent.Commands() {
		explainArguments(cmd)
		if check := cmd.Args; check != nil {
			cmd.Args = func(cmd *cobra.Command, args []string) error {
				if err := cmp.Or(check(cmd, args), cmd.ValidateRequiredFlags()); err != nil {
					return usageError(cmd, fmt.Errorf("%w\nUsage: %s %s", err, parent.CommandPath(), cmd.Use))
				}
				return nil
			}
		}
	}
}

// group returns a command that only holds others. Cobra alone would take a misspelt one for success.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: name, Short: short, SuggestionsMinimumDistance: 2,
		// The flags are those of the command that was meant, so it is the command that must be reported.
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("name a subcommand\n" + cmd.UsageString())
			}
			return usageError(cmd, errUnknownCommand(cmd, args[0]))
		},
	}
	cmd.AddCommand(commands...)
	return cmd
}

// errUnknownCommand suggests a group's commands with a similar name, or else other groups' with the same.
func errUnknownCommand(parent *cobra.Command, name string) error {
	var meant []string
	for _, similar := range parent.SuggestionsFor(name) {
		meant = append(meant, "'"+parent.CommandPath()+" "+similar+"'")
	}
	if len(meant) == 0 {
		meant = commandsNamed(parent.Root(), name)
	}
	if len(meant) == 0 {
		return fmt.Errorf("unknown command %q for %q", name, parent.CommandPath())
	}
	return fmt.Errorf("unknown command %q for %q; did you mean %s?", name, parent.CommandPath(), strings.Join(meant, " or "))
}

// commandsNamed returns the quoted paths of the commands with some name below a parent.
func commandsNamed(parent *cobra.Command, name string) (paths []string) {
	for _, cmd := range parent.Commands() {
		if cmd.Name() == name {
			paths = append(paths, "'"+cmd.CommandPath()+"'")
		}
		paths = append(paths, commandsNamed(cmd, name)...)
	}
	return paths
}

func exitStatus(err error) int {
	if errors.Is(err, errRefused) {
		return exitRefused
	}
	if known, ok := errors.AsType[*fault.Error](err); ok {
		switch known.Code.Family() {
		case fault.ShapeViolation, fault.Forbidden, fault.Untrusted, fault.Unauthenticated, fault.StaleVersion,
			fault.PreconditionFailed, fault.IdempotencyConflict, fault.VersionSkew, fault.ActionsSuspended, fault.StaleSource:
			return exitRefused
		}
	}
	return exitUnjudged
}

// usageError points to the help of the command that was misused.
func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w\nRun '%s --help' for usage", err, cmd.CommandPath())
}
