package main

import (
	"encoding/json"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/search"
	"github.com/onticdb/ontic/search/embeddings"
)

// embeddingsFile, in the data directory, keeps the vectors that the endpoint has given.
const embeddingsFile = "embeddings.db"

// embedder returns nil if no endpoint is configured. Its caller must call release.
func (c *config) embedder() (_ objects.Embedder, release func() error, err error) {
	if c.Embeddings == nil {
		return nil, func() error { return nil }, nil
	}
	endpoint, err := embeddings.New(*c.Embeddings, filepath.Join(c.DataDir, embeddingsFile))
	if err != nil {
		return nil, nil, err
	}
	return endpoint, endpoint.Close, nil
}

func registerRanking(cmd *cobra.Command, r *objects.SearchRequest) {
	cmd.Flags().StringVar(&r.Text, "text", "", "`words` to rank the objects by; typos are forgiven")
	cmd.Flags().StringVar(&r.Meaning, "meaning", "", "`text` whose embedding ranks the objects")
	cmd.Flags().Func("vector", "JSON `array` of numbers to rank the objects by, or a file that holds one (- is standard input)", func(text string) (err error) {
		if !strings.HasPrefix(strings.TrimSpace(text), "[") {
			var array json.RawMessage
			if err := readJSON(cmd, text, &array); err != nil {
				return err
			}
			text = string(array)
		}
		r.Vector, err = search.ParseVector(text)
		return err
	})
	registerNames(cmd, &r.SearchFields, "search-fields", "`names` of the properties to compare with (default all)")
}

func newObjectResolveCommand() *cobra.Command {
	var r objects.ResolveRequest
	cmd := &cobra.Command{
		Use: "resolve TYPE TEXT", Short: "Find the object that a name stands for, or the candidates", Args: cobra.ExactArgs(2),
		Example: "  ontic object resolve --dataset commerce Customer 'haneulbit robotics'",
	}
	registerFilter(cmd, &r.Filter)
	return onObjectRead(cmd, func(d *client.Dataset, args []string) (objects.Resolution, error) {
		r.Type, r.Text = args[0], args[1]
		return d.Resolve(cmd.Context(), r)
	})
}
