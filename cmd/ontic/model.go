package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/onticdb/ontic/agent"
	"github.com/onticdb/ontic/agent/chat"
)

const modelKeyVariable = "ONTIC_MODEL_KEY"

// modelFlags are what agent and eval share.
type modelFlags struct {
	url, name   string
	api, effort string
	replyTokens int
	prices      chat.Prices
	ceilings    agent.Ceilings
	trace       string
}

func (f *modelFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.url, "model-url", "", "base `URL` of an OpenAI-compatible API (default $ONTIC_MODEL_URL)")
	flags.StringVar(&f.name, "model", "", "`name` of the model (default $ONTIC_MODEL)")
	flags.StringVar(&f.api, "model-api", "", "the `API` to speak: chat or responses (default chat, unless the endpoint asks for responses)")
	flags.StringVar(&f.effort, "reasoning-effort", "", "how much the model thinks: a `level` that its endpoint takes, such as low")
	flags.IntVar(&f.replyTokens, "max-reply-tokens", chat.DefaultReplyTokens, "ceiling on one reply's `tokens`, with the model's thinking")
	flags.Float64Var(&f.prices.Input, "input-price", 0, "`dollars` for a million input tokens; required unless the model is on this machine")
	flags.Float64Var(&f.prices.Output, "output-price", 0, "`dollars` for a million output tokens")
	cmd.MarkFlagsRequiredTogether("input-price", "output-price")
	flags.IntVar(&f.ceilings.Steps, "max-steps", agent.DefaultSteps, "ceiling on a run's replies from the model")
	flags.DurationVar(&f.ceilings.Time, "max-time", agent.DefaultTime, "ceiling on a run's time")
	flags.Float64Var(&f.ceilings.Cost, "max-cost", agent.DefaultCost, "ceiling on a run's cost, in `dollars`")
	flags.StringVar(&f.trace, "trace", "", "append the trace to this `file`, as JSON lines")
}

// checkedCeilings refuses a zero, which the package would take for its default.
func (f *modelFlags) checkedCeilings() (agent.Ceilings, error) {
	if c := f.ceilings; c.Steps <= 0 || c.Time <= 0 || !(c.Cost > 0) {
		return c, errors.New("--max-steps, --max-time and --max-cost must be above zero")
	}
	return f.ceilings, nil
}

func (f *modelFlags) connect(cmd *cobra.Command) (*chat.Model, error) {
	config := chat.Config{
		URL: cmp.Or(f.url, os.Getenv("ONTIC_MODEL_URL")), Name: cmp.Or(f.name, os.Getenv("ONTIC_MODEL")),
		Key: strings.TrimSpace(os.Getenv(modelKeyVariable)),
		API: chat.API(f.api), ReasoningEffort: f.effort, ReplyTokens: f.replyTokens,
	}
	if config.URL == "" || config.Name == "" {
		return nil, usageError(cmd, errors.New("name a model with --model-url and --model, or ONTIC_MODEL_URL and ONTIC_MODEL"))
	}
	if cmd.Flags().Changed("input-price") {
		config.Prices = &f.prices
	}
	model, err := chat.New(config)
	if err != nil {
		return nil, usageError(cmd, err)
	}
	return model, nil
}

// A traceFile takes events from any goroutine. One without a file drops them.
type traceFile struct {
	mu   sync.Mutex
	file *os.File
	err  error
}

func openTrace(path string) (*traceFile, error) {
	if path == "" {
		return &traceFile{}, nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, withoutOperation(err)
	}
	return &traceFile{file: file}, nil
}

func (t *traceFile) write(e agent.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.file != nil && t.err == nil {
		t.err = json.NewEncoder(t.file).Encode(e)
	}
}

func (t *traceFile) close() error {
	if t.file == nil {
		return nil
	}
	if err := cmp.Or(t.err, t.file.Close()); err != nil {
		return fmt.Errorf("writing the trace: %w", err)
	}
	return nil
}
