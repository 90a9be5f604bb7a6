//go:build unix

package clustertest

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/sparql/results"
)

const prologue = "PREFIX : <https://example.org/shop#> "

func update(ctx context.Context, d *client.Dataset, text string) (dataset.Result, error) {
	return d.Update(ctx, client.Update{Text: prologue + text})
}

func load(ctx context.Context, d *client.Dataset, turtle string) (dataset.Result, error) {
	return d.Load(ctx, loadOf(turtle))
}

func loadOf(turtle string) client.Load {
	return client.Load{Documents: []client.Document{{Name: "data.ttl", MediaType: "text/turtle", Write: client.Bytes([]byte(prologue + turtle))}}}
}

// filler returns enough triples with one predicate to make a staged load.
func filler(predicate string, count int) string {
	var text strings.Builder
	for n := range count {
		fmt.Fprintf(&text, ":item%d :%s %d .\n", n, predicate, n)
	}
	return text.String()
}

// query returns the values of a SELECT.
func query(ctx context.Context, d *client.Dataset, text string) ([][]string, error) {
	answer, err := d.Query(ctx, client.Query{Text: prologue + text})
	if err != nil {
		return nil, err
	}
	defer answer.Close()
	document, err := results.Read(answer, results.JSON)
	if err != nil {
		return nil, err
	}
	rows := make([][]string, len(document.Rows))
	for i, row := range document.Rows {
		for _, term := range row {
			rows[i] = append(rows[i], strings.TrimPrefix(term.Value(), "https://example.org/shop#"))
		}
	}
	return rows, nil
}

// patiently repeats a request for as long as the server says that it is safe to.
func patiently[T any](t testing.TB, request func() (T, error)) (answer T) {
	t.Helper()
	retry(t, func() (err error) {
		answer, err = request()
		if failure, ok := errors.AsType[*client.Error](err); err != nil && (!ok || !failure.Retryable) {
			t.Fatal(err)
		}
		return err
	})
	return answer
}

func wantRows(t testing.TB, d *client.Dataset, text, want string) {
	t.Helper()
	if got := fmt.Sprint(patiently(t, func() ([][]string, error) { return query(t.Context(), d, text) })); got != want {
		t.Fatalf("%s\ngot  %s\nwant %s", text, got, want)
	}
}

// insert adds triples, which is harmless to repeat whatever became of an earlier try.
func insert(t testing.TB, d *client.Dataset, turtle string) (result dataset.Result) {
	t.Helper()
	retry(t, func() (err error) {
		result, err = load(t.Context(), d, turtle)
		return err
	})
	return result
}
