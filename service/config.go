package service

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/dataset/history"
	"github.com/onticdb/ontic/enclave"
	"github.com/onticdb/ontic/sources"
	"github.com/onticdb/ontic/webhooks"
	"github.com/onticdb/ontic/wire"
)

// Config is the operator's settings for a node. A zero field takes its default.
type Config struct {
	// Enclave comes from the fleet file.
	Enclave    enclave.Config `yaml:"-"`
	Federation Federation     `yaml:"federation"`
	Limits     Limits         `yaml:"limits"`
	RateLimit  RateLimit      `yaml:"rateLimit"`
	OIDC       *OIDC          `yaml:"oidc"`
	// Services are the outside systems that action contracts may call, by name.
	Services map[string]actions.HTTPService `yaml:"services"`
	// Sources say where the databases and files are that packages may map, by name.
	Sources map[string]sources.Location `yaml:"sources"`
	// Webhooks are the receivers that are told of events.
	Webhooks []webhooks.Endpoint `yaml:"webhooks"`
	// Actions is for a program that embeds the server, with executors of its own.
	Actions actions.Config `yaml:"-"`
	// OwnsProcess lets the node change GOMAXPROCS as its work needs.
	OwnsProcess bool `yaml:"-"`
	// Demo lists actors who can each sign in to the console as any other. No file can set it.
	Demo []wire.DemoActor `yaml:"-"`
}

// Federation says what SERVICE and LOAD may reach.
type Federation struct {
	AllowedHosts []string      `yaml:"allowedHosts"`
	Timeout      time.Duration `yaml:"timeout"`
	ResponseSize Size          `yaml:"responseSize"`
	Contact      string        `yaml:"contact"`
}

// Limits bounds what one request, and all of them together, can take.
type Limits struct {
	QueryTimeout time.Duration `yaml:"queryTimeout"`
	QueryMemory  Size          `yaml:"queryMemory"`
	// TotalQueryMemory bounds what all running queries and updates hold of their budgets.
	TotalQueryMemory Size `yaml:"totalQueryMemory"`
	// QuerySpill bounds the disk that all running queries and updates take for what does not fit in their memory.
	QuerySpill Size `yaml:"querySpill"`
	// LoadMemory bounds what all running loads will hold at their peaks.
	LoadMemory        Size `yaml:"loadMemory"`
	ConcurrentQueries int  `yaml:"concurrentQueries"`
	// ConcurrentStreams bounds loads, exports and change feeds, which have no time limit.
	ConcurrentStreams int `yaml:"concurrentStreams"`
	// Connections bounds the clients' open connections.
	Connections int `yaml:"connections"`
	// RequestSize bounds a body that is held in memory: SPARQL, JSON, shapes, an ontology.
	RequestSize Size `yaml:"requestSize"`
	// UploadSize bounds the RDF of one load, both as sent and decompressed.
	UploadSize Size `yaml:"uploadSize"`
	// ClientTimeout is how long a client may leave the server waiting to read or write.
	ClientTimeout time.Duration `yaml:"clientTimeout"`
}

// withDefaults fits the limits that are not set to a process with so many bytes of memory. The totals
// are more than one request can take, so that the largest leaves something for other actors.
func (l Limits) withDefaults(memory int64) Limits {
	const connectionBytes, mostConnections = 2 * HeaderWeight * SmallHeader, 10_000
	forQueries := Size(min(memory/4, 2*humanize.GiByte))
	queryMemory := cmp.Or(l.QueryMemory, min(cmp.Or(l.TotalQueryMemory, forQueries), humanize.GiByte))
	return Limits{
		QueryTimeout:     cmp.Or(l.QueryTimeout, time.Minute),
		QueryMemory:      queryMemory,
		TotalQueryMemory: cmp.Or(l.TotalQueryMemory, max(queryMemory/4*5, min(2*queryMemory, Size(memory/4)))),
		QuerySpill:       l.QuerySpill,
		LoadMemory:       cmp.Or(l.LoadMemory, Size(memory/4*3)),
		// The store must always be able to open its files.
		Connections:       cmp.Or(l.Connections, int(min(memory/connectionBytes, int64(maxOpenFiles()/2), mostConnections))),
		ConcurrentQueries: cmp.Or(l.ConcurrentQueries, 256),
		ConcurrentStreams: cmp.Or(l.ConcurrentStreams, 512),
		RequestSize:       cmp.Or(l.RequestSize, 64*humanize.MiByte),
		UploadSize:        cmp.Or(l.UploadSize, humanize.PiByte),
		ClientTimeout:     cmp.Or(l.ClientTimeout, 30*time.Second),
	}
}

// Check reports the first setting that cannot be right.
func (c Config) Check() error {
	l := c.Limits
	if min(l.QueryTimeout, l.ClientTimeout, c.Federation.Timeout) < 0 || min(l.ConcurrentQueries, l.ConcurrentStreams, l.Connections) < 0 {
		return errors.New("a limit cannot be negative")
	}
	if l.TotalQueryMemory != 0 && l.TotalQueryMemory < l.QueryMemory {
		return fmt.Errorf("limits.totalQueryMemory (%s) is less than limits.queryMemory (%s)", l.TotalQueryMemory, l.QueryMemory)
	}
	for name, location := range c.Sources {
		if err := location.Check(); err != nil {
			return fmt.Errorf("sources.%s: %w", name, err)
		}
	}
	for i, endpoint := range c.Webhooks {
		if err := endpoint.Check(); err != nil {
			return fmt.Errorf("webhooks[%d]: %w", i, err)
		}
	}
	return cmp.Or(c.RateLimit.check(), c.OIDC.check())
}

// actionsConfig adds an executor for each of the Services, and the sources or, at an enclave, the journal.
func (c Config) actionsConfig(log *slog.Logger) (actions.Config, error) {
	config := c.Actions
	config.Logger, config.Executors = cmp.Or(config.Logger, log), map[string]actions.Executor{}
	maps.Copy(config.Executors, c.Actions.Executors)
	if c.Enclave.Name != "" {
		config.Authority, config.Journal = history.LocalAuthority, enclave.Journal
	} else if config.Sources == nil {
		config.Sources = sources.NewGateway(c.Sources)
	}
	for name, service := range c.Services {
		executor, err := actions.NewHTTPExecutor(service)
		if err != nil {
			return config, fmt.Errorf("services.%s: %w", name, err)
		}
		config.Executors[name] = executor
	}
	return config, nil
}

// Size is a number of bytes, written like "64MiB".
type Size int64

// UnmarshalText reads a number with an optional unit.
func (s *Size) UnmarshalText(text []byte) error {
	n, err := humanize.ParseBytes(string(text))
	if err != nil || n > math.MaxInt64/16 {
		return fmt.Errorf("%q is not a size such as 64MiB", text)
	}
	*s = Size(n)
	return nil
}

func (s Size) String() string { return humanize.IBytes(uint64(s)) }
