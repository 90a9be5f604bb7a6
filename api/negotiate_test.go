package api

import (
	"net/http"
	"testing"
)

func FuzzAccept(f *testing.F) {
	for _, seed := range []string{"*/*", "text/*;q=0.5, application/json", "text/csv;q=0, *; q=.2", "TEXT/XML;charset=x;q=NaN", "image/png"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, accept string) {
		chosen, err := negotiate(http.Header{"Accept": {accept}}, solutionOffers)
		if accept == "" {
			return
		}
		var best float64
		for _, o := range solutionOffers {
			best = max(best, o.preference(accept).quality)
		}
		if (err != nil) != (best == 0) || err == nil && chosen.preference(accept).quality != best {
			t.Fatalf("got %v, %v; the best offer has the quality %v", chosen, err, best)
		}
	})
}
