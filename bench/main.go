// Command bench times Ontic's features through each of its interfaces, on generated data.
//
//	go build -o ontic ./cmd/ontic && go run ./bench -ontic ./ontic -triples 10000,1000000
//
// To time another SPARQL endpoint in the same run, write the data with -write, load it there, and name
// the endpoint with -endpoint.
//
// For each size, a benchmark generates a catalog of parts and starts the binary as child processes. A
// job is work that is repeated and timed. A scenario is a list of steps that build on each other.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

type options struct {
	binary   string
	sizes    []int
	seed     uint64
	only     *regexp.Regexp
	duration time.Duration
	endpoint string
	write    string
	postgres string
	morph    string
}

func main() {
	if err := execute(os.Args[1:], os.Stdout); err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func parseOptions(args []string) (o options, err error) {
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	flags.StringVar(&o.binary, "ontic", "ontic", "the `binary` to time")
	sizes := flags.String("triples", "10000,1000000,10000000", "the `sizes` of the data")
	flags.Uint64Var(&o.seed, "seed", 1, "the generator's seed")
	only := flags.String("only", "", "time only the jobs whose names match this `pattern`")
	flags.DurationVar(&o.duration, "each", 200*time.Millisecond, "how long to repeat each job")
	flags.StringVar(&o.endpoint, "endpoint", "", "the `URL` of another SPARQL endpoint that holds the same data")
	flags.StringVar(&o.postgres, "postgres", "", "the `URL` of a PostgreSQL server with wal_level=logical, on which to make a scratch database")
	flags.StringVar(&o.morph, "morph", "", "a `python` with morph-kgc[postgresql], whose mapping of that database is timed too")
	flags.StringVar(&o.write, "write", "", "write the data to this Turtle `file`, and time nothing")
	if err := flags.Parse(args); err != nil {
		return o, err
	}
	for text := range strings.SplitSeq(*sizes, ",") {
		size, err := strconv.Atoi(text)
		if err != nil || size <= 0 {
			return o, fmt.Errorf("-triples: %q is not a number of triples", text)
		}
		o.sizes = append(o.sizes, size)
	}
	if len(o.sizes) > 1 && (o.write != "" || o.endpoint != "") {
		return o, errors.New("-write and -endpoint need one size in -triples")
	}
	o.only, err = regexp.Compile(*only)
	return o, err
}

func execute(args []string, out io.Writer) error {
	o, err := parseOptions(args)
	if err != nil {
		return err
	}
	if o.write != "" {
		return writeFile(o.write, newCatalog(o.seed, o.sizes[0]).write)
	}
	results := &table{sizes: o.sizes}
	for _, size := range o.sizes {
		if err = runSize(o, size, results); err != nil {
			break
		}
	}
	return errors.Join(err, results.write(out))
}

func runSize(o options, size int, results *table) error {
	dir, err := os.MkdirTemp("", "ontic-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	r := &benchmark{options: o, size: size, dir: dir, data: newCatalog(o.seed, size), results: results}
	defer r.end()
	r.file = r.path("catalog", "data", "catalog.ttl")
	return inOrder(r.writePackage, r.timeFiles, r.timeServer, r.timeCluster, r.timeIsolation, r.timeSources)
}

func (r *benchmark) writePackage() error {
	if err := errors.Join(os.CopyFS(r.dir, packageFiles), os.Mkdir(filepath.Dir(r.file), 0o700)); err != nil {
		return err
	}
	return writeFile(r.file, r.data.write)
}
