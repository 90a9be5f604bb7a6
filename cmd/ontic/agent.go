package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/onticdb/ontic/agent"
	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/internal/durable"
	"github.com/onticdb/ontic/internal/strictjson"
	"github.com/onticdb/ontic/internal/terminal"
)

const approvalPoll = time.Second

// An agentCommand is the flags of `ontic agent`.
type agentCommand struct {
	model  modelFlags
	only   []string
	resume string
	wait   time.Duration
	out    output
}

func newAgentCommand() *cobra.Command {
	var c agentCommand
	cmd := &cobra.Command{
		Use:   "agent --dataset NAME (GOAL | --resume RUN [REPLY])",
		Short: "Have a model work on a goal with its own token, under ceilings",
		Long: "Have a model work on a goal with the token in ONTIC_TOKEN, under ceilings. It exits 0 with an answer, and 1 if the run\n" +
			"is escalated or pauses for an approval or a question. " + modelKeyVariable + " gives the endpoint's key.",
		Example: `  ontic agent --dataset commerce --model-url http://127.0.0.1:11434/v1 --model NAME "Why is ord-4821 late?"`,
		Args:    cobra.MaximumNArgs(1),
	}
	c.model.register(cmd)
	c.out.register(cmd)
	cmd.Flags().StringSliceVar(&c.only, "tools", nil, "use only the tools with these `names`")
	cmd.Flags().StringVar(&c.resume, "resume", "", "continue the paused `run` with this ID")
	cmd.Flags().DurationVar(&c.wait, "wait", 0, "wait this long for an approval before pausing")
	return onDatasetAsAgent(cmd, func(d *client.Dataset, args []string) error { return c.run(cmd, d, strings.Join(args, "")) })
}

func (c *agentCommand) run(cmd *cobra.Command, d *client.Dataset, text string) (err error) {
	if c.resume == "" && text == "" {
		return usageError(cmd, errors.New("give a goal, or --resume"))
	}
	config := agent.Config{Tools: d, Only: c.only, Statistics: new(agent.Statistics)}
	if config.Ceilings, err = c.model.checkedCeilings(); err != nil {
		return err
	}
	if config.Model, err = c.model.connect(cmd); err != nil {
		return err
	}
	files, err := newAgentFiles(cmd.Flag(datasetFlag).Value.String())
	if err != nil {
		return err
	}
	if err := restoreFile(files.statistics(), config.Statistics); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	trace, err := openTrace(c.model.trace)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, trace.close()) }()
	config.Trace = func(e agent.Event) {
		trace.write(e)
		printEvent(cmd.ErrOrStderr(), e)
	}
	a, err := agent.New(config)
	if err != nil {
		return err
	}
	result, err := c.work(cmd, a, files, text)
	if err != nil {
		return err
	}
	// The result is printed even if it cannot be kept, since the run may have had effects.
	if err := errors.Join(c.print(cmd, result), files.keep(result, config.Statistics)); err != nil || result.Outcome == agent.Answered {
		return err
	}
	if result.Reason == agent.ModelFailed {
		return errors.New("the model's endpoint failed, so the run was not finished")
	}
	return errRefused
}

func (c *agentCommand) work(cmd *cobra.Command, a *agent.Agent, files agentFiles, text string) (result *agent.Result, err error) {
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if c.resume == "" {
		result, err = a.Run(ctx, text)
	} else {
		var paused agent.Checkpoint
		if err := restoreFile(files.checkpoint(c.resume), &paused); errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("no run %q is paused on this dataset", c.resume)
		} else if err != nil {
			return nil, err
		}
		result, err = a.Resume(ctx, &paused, text)
	}
	waiting, cancel := context.WithTimeout(ctx, c.wait)
	defer cancel()
	for err == nil && result.Outcome == agent.AwaitingApproval && c.wait > 0 {
		fmt.Fprintln(cmd.ErrOrStderr(), printable(result.Text))
		if err := saveFile(files.checkpoint(result.Run), result.Checkpoint); err != nil {
			break // keep reports it
		}
		if a.AwaitApproval(waiting, result.Checkpoint, approvalPoll) != nil {
			break // the run stays paused
		}
		result, err = a.Resume(ctx, result.Checkpoint, "")
	}
	return result, err
}

func printEvent(w io.Writer, e agent.Event) {
	if e.Tool == "" || e.Tool == agent.RespondTool && e.Error == nil {
		return
	}
	line := fmt.Sprintf("step %d: %s %s", e.Step, strings.TrimSpace(e.Agent+" "+e.Tool), e.Arguments)
	if e.Error != nil {
		line += fmt.Sprintf(" -> %s: %s", e.Error.Code, e.Error.Message)
	}
	fmt.Fprintln(w, terminal.Escape(line, ""))
}

func (c *agentCommand) print(cmd *cobra.Command, result *agent.Result) error {
	used := result.Usage
	fmt.Fprintf(cmd.ErrOrStderr(), "Run %s: %s after %d steps, %.1f s, $%.4f\n", result.Run, result.Outcome, used.Steps, used.Seconds, used.Cost)
	if result.Checkpoint != nil {
		next := map[agent.Outcome]string{agent.NeedsClarification: " 'YOUR REPLY'", agent.AwaitingApproval: " once it is decided"}
		fmt.Fprintf(cmd.ErrOrStderr(), "Replace the goal with --resume %s%s\n", result.Run, next[result.Outcome])
	}
	if c.out.json {
		return printJSON(cmd, result)
	}
	var text strings.Builder
	if result.Outcome == agent.Escalated {
		fmt.Fprintf(&text, "Escalated (%s): ", result.Reason)
	}
	fmt.Fprintln(&text, result.Text)
	for _, r := range result.Evidence {
		fmt.Fprintln(&text, strings.TrimSuffix(fmt.Sprintf("Evidence: %s %s, version %d", r.Type, r.ID, r.Version), ", version 0"))
	}
	for _, r := range result.Requests {
		if !r.DryRun {
			line := fmt.Sprintf("Request %s: %s on %s, %s (%s)", r.ID, r.Action, r.Object.ID, r.State, standingOf(&r))
			fmt.Fprintln(&text, strings.TrimSuffix(line, " ()"))
		}
	}
	return printf(cmd, "%s", printable(text.String()))
}

// agentFiles is the folder for one dataset's tool statistics and paused runs.
type agentFiles string

func newAgentFiles(dataset string) (agentFiles, error) {
	home, err := homeDir()
	return agentFiles(filepath.Join(home, "agent", fileNameOf(dataset))), err
}

// fileNameOf keeps a name that the user typed inside its folder.
func fileNameOf(name string) string { return filepath.Base(filepath.Clean("/" + name)) }

func (f agentFiles) statistics() string { return filepath.Join(string(f), "statistics.json") }

func (f agentFiles) checkpoint(run string) string {
	return filepath.Join(string(f), "paused", fileNameOf(run)+".json")
}

func (f agentFiles) keep(result *agent.Result, statistics *agent.Statistics) error {
	var err error
	if result.Checkpoint != nil {
		err = saveFile(f.checkpoint(result.Run), result.Checkpoint)
	} else if err = os.Remove(f.checkpoint(result.Run)); errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return errors.Join(err, saveFile(f.statistics(), statistics))
}

func restoreFile[T any](path string, into *T) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := strictjson.Decode(text, into); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// saveFile replaces a file in one move, with one that only its owner can read.
func saveFile[T any](path string, value T) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return durable.ReplaceWith(path, func(file *os.File) error { return json.NewEncoder(file).Encode(value) })
}
