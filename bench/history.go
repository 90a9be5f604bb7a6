package main

import (
	"fmt"
	"net/http"

	"golang.org/x/sync/errgroup"

	"github.com/onticdb/ontic/dataset"
)

func latestCommit(c caller) (string, error) {
	info, err := decode[dataset.Info](c, http.MethodGet, "", "")
	return info.Commit.ID, err
}

// timeHistory looks back over a backlog of commits, each of which adds a part.
func (s *serverBenchmark) timeHistory() error {
	var from string
	commits, page := s.backlog(), min(100, s.backlog())
	since := func(name string, c caller, text string, times int, path string) step {
		return s.repeated(job{name, func(int) error { return c.find(text, times, path+from) }})
	}
	point := pointPath()
	return s.scenario(
		untimed(func() (err error) {
			from, err = latestCommit(s.admin)
			return err
		}),
		untimed(func() error { return concurrently(commits, s.insertJob("", s.admin).work) }),
		since("history/a page of commits", s.admin, `"number"`, page, "/commits?after="),
		since("history/a page of the feed", s.admin, `"op":"add"`, page*triplesPerPart, "/changes?after="),
		since("history/a page of the feed, restricted", s.buyer, `"op":"add"`, 1, "/changes?after="),
		since("history/diff over the backlog", s.admin, `"op":"add"`, commits*triplesPerPart, "/diff?from="),
		since("history/point query before the backlog", s.admin, "supplier-", 1, point+"&as-of="),
		s.repeated(job{"history/from a write to a waiting poll", func(int) error { return s.writeToPoll() }}))
}

func (s *serverBenchmark) writeToPoll() error {
	latest, err := latestCommit(s.admin)
	if err != nil {
		return err
	}
	var both errgroup.Group
	both.Go(func() error {
		return s.admin.find(`"op":"add"`, triplesPerPart, fmt.Sprint("/changes?wait=1m&after=", latest))
	})
	both.Go(func() error { return s.insert(s.admin, 1) })
	return both.Wait()
}
