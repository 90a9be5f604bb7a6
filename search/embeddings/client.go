// Package embeddings gets the vectors of texts from an OpenAI-compatible endpoint, and keeps those
// of the data on disk.
package embeddings

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/sashabaranov/go-openai"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/modelhttp"
	"github.com/onticdb/ontic/internal/schedule"
	"github.com/onticdb/ontic/internal/weburl"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/search"
)

const (
	defaultTimeout      = 30 * time.Second
	defaultBatchSize    = 32
	defaultMaxTextBytes = 2000
	concurrentRequests  = 4
)

var errNoVector = errors.New("did not answer with one vector for each text")

// Config is the operator's settings. A zero field takes its default.
type Config struct {
	// URL is what "/embeddings" is added to, such as http://localhost:11434/v1.
	URL   string `yaml:"url"`
	Model string `yaml:"model"`
	// TokenEnv names the environment variable that holds the bearer token, if one is needed.
	TokenEnv string `yaml:"tokenEnv"`
	// Properties are the IRIs of the properties whose texts may be sent to the endpoint.
	Properties []string      `yaml:"properties"`
	Timeout    time.Duration `yaml:"timeout"`
	// BatchSize is the number of texts in one request.
	BatchSize int `yaml:"batchSize"`
	// MaxTextBytes is the part of a text that is sent.
	MaxTextBytes int `yaml:"maxTextBytes"`
}

func (c Config) token() string { return strings.TrimSpace(os.Getenv(c.TokenEnv)) }

func (c Config) check() error {
	switch {
	case weburl.Parse(c.URL) == nil:
		return errors.New("embeddings.url must be like http://127.0.0.1:11434/v1, without a password or parameters")
	case c.Model == "":
		return errors.New("embeddings.model is required")
	case c.Timeout < 0 || c.BatchSize < 0 || c.MaxTextBytes < 0:
		return errors.New("embeddings: a limit cannot be negative")
	case c.TokenEnv != "" && c.token() == "":
		return fmt.Errorf("embeddings.tokenEnv: the environment variable %s is not set", c.TokenEnv)
	}
	for _, property := range c.Properties {
		if !rdf.IsValidIRI(property) || !strings.Contains(property, "/") && !strings.HasPrefix(property, "urn:") {
			return fmt.Errorf("embeddings.properties: %q is not a full IRI", property)
		}
	}
	return nil
}

// A Client calls one model of one endpoint. It is safe for concurrent use.
type Client struct {
	config   Config
	endpoint *openai.Client
	// turn keeps searches that need the same texts from each paying for them.
	turn  *semaphore.Weighted
	cache *cache
}

// New returns a client that keeps vectors in a file. It creates the file and calls the endpoint only
// when a search needs them.
func New(config Config, cacheFile string) (*Client, error) {
	if err := config.check(); err != nil {
		return nil, err
	}
	config.BatchSize, config.MaxTextBytes = cmp.Or(config.BatchSize, defaultBatchSize), cmp.Or(config.MaxTextBytes, defaultMaxTextBytes)
	settings := openai.DefaultConfig(config.token())
	settings.BaseURL = strings.TrimSuffix(config.URL, "/")
	settings.HTTPClient = modelhttp.Client{Timeout: cmp.Or(config.Timeout, defaultTimeout)}
	return &Client{
		config: config, endpoint: openai.NewClientWithConfig(settings),
		turn: semaphore.NewWeighted(1), cache: &cache{path: cacheFile, model: config.Model},
	}, nil
}

// Close closes the file, once no search is using it.
func (c *Client) Close() error {
	if err := c.turn.Acquire(context.Background(), 1); err != nil {
		return err
	}
	defer c.turn.Release(1)
	return c.cache.close()
}

// Covers reports whether the texts of a property may be sent to the endpoint.
func (c *Client) Covers(predicate rdf.Term) bool {
	return slices.Contains(c.config.Properties, predicate.Value())
}

// EmbedQuery returns the vector of a caller's text, which is not kept.
func (c *Client) EmbedQuery(ctx context.Context, text string) ([]float32, error) {
	vectors, err := c.request(ctx, []string{c.cut(text)})
	if err != nil {
		return nil, err
	}
	return vectors[0], nil
}

// EmbedTexts returns the vectors of texts, and asks the endpoint for those that it has not kept. The
// vector of a text that the endpoint refuses is nil.
func (c *Client) EmbedTexts(ctx context.Context, texts []string) ([][]float32, error) {
	if err := c.turn.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer c.turn.Release(1)
	sent := make([]string, len(texts))
	for i, text := range texts {
		sent[i] = c.cut(text)
	}
	vectors, err := c.cache.get(sent)
	if err != nil {
		return nil, err
	}
	var missing []string
	for i, text := range sent {
		if vectors[i] == nil {
			missing = append(missing, text)
		}
	}
	if len(missing) == 0 {
		return vectors, nil
	}
	slices.Sort(missing)
	if err := c.fetch(ctx, slices.Compact(missing)); err != nil {
		return nil, err
	}
	return c.cache.get(sent)
}

// fetch keeps each batch as it arrives, so that a failure wastes no other.
func (c *Client) fetch(ctx context.Context, texts []string) error {
	schedule.Pause(ctx)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrentRequests)
	for batch := range slices.Chunk(texts, c.config.BatchSize) {
		group.Go(func() error {
			err := c.fetchBatch(ctx, batch)
			if !mayBeAboutText(err) {
				return err
			}
			if err := c.checkEndpoint(ctx); err != nil {
				return err
			}
			return c.fetchAccepted(ctx, batch)
		})
	}
	return group.Wait()
}

func (c *Client) fetchBatch(ctx context.Context, texts []string) error {
	vectors, err := c.request(ctx, texts)
	if err != nil {
		return err
	}
	return c.cache.put(texts, vectors)
}

// fetchAccepted takes a batch that was refused as a whole, and sends its texts one by one.
func (c *Client) fetchAccepted(ctx context.Context, texts []string) error {
	for _, text := range texts {
		err := c.fetchBatch(ctx, []string{text})
		if mayBeAboutText(err) { // The endpoint may have failed meanwhile, which is no judgement of the text.
			err = c.checkEndpoint(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// checkEndpoint tells an endpoint that refuses one text from one that refuses all.
func (c *Client) checkEndpoint(ctx context.Context) error {
	answer, err := c.send(ctx, []string{"test"})
	if err == nil && len(answer.Data) != 1 {
		return fault.New(fault.Unavailable, "the embeddings endpoint %w", errNoVector)
	}
	return err
}

// mayBeAboutText reports whether an error may be the refusal of a text: one that is too long for the model,
// or that a content filter stops. Ollama and llama.cpp answer those with 500.
func mayBeAboutText(err error) bool {
	status, ok := errors.AsType[refusalStatus](err)
	return errors.Is(err, errNoVector) || ok && slices.Contains([]int{
		http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity, http.StatusInternalServerError,
	}, int(status))
}

// A refusalStatus is the HTTP status with which the endpoint refused a request.
type refusalStatus int

func (s refusalStatus) Error() string { return fmt.Sprintf("%d %s", int(s), http.StatusText(int(s))) }

func (c *Client) cut(text string) string {
	return strings.ToValidUTF8(text[:min(len(text), c.config.MaxTextBytes)], "")
}

func (c *Client) send(ctx context.Context, texts []string) (openai.EmbeddingResponse, error) {
	answer, err := c.endpoint.CreateEmbeddings(ctx, openai.EmbeddingRequestStrings{Input: texts, Model: openai.EmbeddingModel(c.config.Model)})
	if err != nil {
		return answer, failure(ctx, err)
	}
	return answer, nil
}

func (c *Client) request(ctx context.Context, texts []string) ([][]float32, error) {
	answer, err := c.send(ctx, texts)
	if err != nil {
		return nil, err
	}
	vectors := make([][]float32, len(texts))
	for _, item := range answer.Data {
		if item.Index >= 0 && item.Index < len(vectors) {
			vectors[item.Index] = item.Embedding
		}
	}
	isBad := func(vector []float32) bool {
		return search.CheckVector(vector) != nil || len(vector) != len(vectors[0])
	}
	if len(answer.Data) != len(texts) || slices.ContainsFunc(vectors, isBad) {
		return nil, fault.New(fault.Unavailable, "the embeddings endpoint %w", errNoVector)
	}
	return vectors, nil
}

// failure tells the caller neither the endpoint's address nor its words, which may quote the token.
func failure(ctx context.Context, err error) error {
	status := 0
	if refusal, ok := errors.AsType[*openai.APIError](err); ok {
		status = refusal.HTTPStatusCode
	} else if refusal, ok := errors.AsType[*openai.RequestError](err); ok {
		status = refusal.HTTPStatusCode
	}
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		timeout := fault.New(fault.Timeout, "time ran out while texts were being embedded; their vectors are kept, so another try gets further")
		timeout.Retryable = true
		return timeout
	case errors.Is(err, modelhttp.ErrRedirected):
		return &fault.Error{Code: fault.Unavailable, Message: "the embeddings endpoint answered with a redirect, which is not followed"}
	case status == 0:
		return fault.New(fault.Unavailable, "the embeddings endpoint could not be reached, was too slow or did not answer with JSON")
	}
	refusal := fault.New(fault.Unavailable, "the embeddings endpoint answered %w", refusalStatus(status))
	refusal.Retryable = status >= http.StatusInternalServerError || status == http.StatusTooManyRequests
	return refusal
}
