package main

import (
	"fmt"
	"io"
	"slices"
	"text/tabwriter"
	"time"
)

// A table holds one figure for each job and size.
type table struct {
	sizes []int
	jobs  []string
	cells map[cell]string
}

type cell struct {
	job  string
	size int
}

func (t *table) set(job string, size int, figure string) {
	if t.cells == nil {
		t.cells = map[cell]string{}
	}
	if !slices.Contains(t.jobs, job) {
		t.jobs = append(t.jobs, job)
	}
	t.cells[cell{job, size}] = figure
}

func (t *table) write(out io.Writer) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprint(w, "job")
	for _, size := range t.sizes {
		fmt.Fprintf(w, "\t%d", size)
	}
	for _, job := range t.jobs {
		fmt.Fprint(w, "\n", job)
		for _, size := range t.sizes {
			fmt.Fprint(w, "\t", t.cells[cell{job, size}])
		}
	}
	fmt.Fprintln(w)
	return w.Flush()
}

func formatDuration(d time.Duration) string {
	switch {
	case d < time.Millisecond:
		return fmt.Sprintf("%d µs", d.Microseconds())
	case d < time.Second:
		return fmt.Sprintf("%.1f ms", 1e3*d.Seconds())
	default:
		return fmt.Sprintf("%.2f s", d.Seconds())
	}
}

func formatRate(items int, d time.Duration) string {
	return fmt.Sprintf("%.0f/s", float64(items)/d.Seconds())
}
