package main

import (
	"cmp"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
	"golang.org/x/sync/errgroup"
	_ "modernc.org/sqlite"
)

const (
	// A follower's lag is measured under this load, and with so many rows held back.
	changesPerSecond, heldRows = 5000, 20_000
	triplesPerProduct          = 84
)

// An orderBook is a database with the tables that the package orders maps, and a server that syncs it.
type orderBook struct {
	*benchmark
	prefix string
	db     *sql.DB
	server *server
	admin  caller
	// products is the unit of size, and stock the last mark.
	products, stock int
}

func (r *benchmark) timeSources() error {
	path := r.path("orders.db")
	if err := r.timeSource("sqlite", path+"?_pragma=journal_mode(wal)", "sqlite:"+path); err != nil || r.postgres == "" {
		return err
	}
	address, err := url.Parse(r.postgres)
	if err != nil {
		return err
	}
	owner, err := sql.Open("pgx", r.postgres)
	if err != nil {
		return err
	}
	defer owner.Close()
	name := "bench_" + strings.ToLower(rand.Text())
	address.Path = name
	if _, err := owner.Exec("CREATE DATABASE " + name); err != nil {
		return err
	}
	err = r.timeSource("pgx", address.String(), address.String())
	// The slot outlasts the server by a moment, and keeps the database meanwhile.
	for began := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		_, dropErr := owner.Exec("DROP DATABASE " + name + " WITH (FORCE)")
		if dropErr == nil || time.Since(began) > time.Minute {
			return cmp.Or(err, dropErr)
		}
	}
}

func (r *benchmark) timeSource(driver, dsn, location string) (err error) {
	b := &orderBook{benchmark: r, prefix: "source/" + map[string]string{"sqlite": "SQLite", "pgx": "PostgreSQL"}[driver] + ": ", products: max(r.size/triplesPerProduct, 10)}
	if b.db, err = sql.Open(driver, dsn); err != nil {
		return err
	}
	defer b.db.Close()
	b.db.SetMaxIdleConns(writingClients)
	config := r.path(driver + ".yaml")
	if b.server, err = r.newServer("source-"+driver, "--config", config); err != nil {
		return err
	}
	defer b.server.kill()
	b.admin = b.server.dataset(datasetName)
	sync := func() error { return b.admin.expect(`"heldCount":0`, "/sources/erp/sync", jsonType, "{}") }
	steps := []step{untimed(b.fill)}
	// These come first, as the server's files might leave the page cache while it waited for them.
	if driver == "pgx" && r.morph != "" {
		steps = append(steps, b.peerSteps(location)...)
	}
	steps = append(steps,
		untimed(func() error {
			return os.WriteFile(config, fmt.Appendf(nil, "sources: {erp: {url: %q}}", location), 0o600)
		}),
		untimed(b.server.start),
		r.timed(b.prefix+"first sync, validated", func() error {
			err := b.server.cli("Installed", "apply", "--dataset", datasetName, r.path("orders"))
			return cmp.Or(err, b.server.retry(func() error {
				time.Sleep(10 * time.Millisecond)
				return b.admin.find(`"state":"current"`, 1, "/sources/erp")
			}), b.admin.find(fmt.Sprint(`"product-`, b.products, `"`), 1, fmt.Sprint("/objects/Product/product-", b.products)))
		}),
		step{b.prefix + "its peak memory", func() error {
			r.record(b.prefix+"its peak memory", b.server.peakMemory())
			return nil
		}},
		untimed(sync), // A follower indexes its rows after the first commit.
		r.repeated(job{b.prefix + "one change, and a sync", func(int) error {
			err := inOrder(b.mark, sync)
			_, unseen := b.shownStock(b.stock)
			return cmp.Or(err, unseen)
		}}),
	)
	if driver == "pgx" {
		steps = append(steps, b.followSteps()...)
	}
	return r.scenario(steps...)
}

func (b *orderBook) fill() error {
	n := b.products
	for _, t := range []struct {
		name, columns, values string
		rows                  int
	}{
		{"products", "title text, stock integer", "'Product ' || (i * 7919), 0", n},
		{"customers", "name text, email text", "'Customer ' || (i * 104729), 'c' || i || '@example.org'", 2 * n},
		{"orders", "status text, customer_id integer", fmt.Sprintf("'state ' || (i %% 4), 1 + i * 7919 %% %d", 2*n), 5 * n},
		{"lines", "quantity integer, order_id integer, product_id integer", fmt.Sprintf("1 + i %% 9, 1 + i * 104729 %% %d, 1 + i * 31 %% %d", 5*n, n), 15 * n},
	} {
		_, err := b.db.Exec(fmt.Sprintf(`CREATE TABLE %s (id integer PRIMARY KEY, %s);
			WITH RECURSIVE n(i) AS (SELECT CAST(1 AS bigint) UNION ALL SELECT i + 1 FROM n WHERE i < %d) INSERT INTO %[1]s SELECT i, %[4]s FROM n`,
			t.name, t.columns, t.rows, t.values))
		if err != nil {
			return err
		}
	}
	_, err := b.db.Exec("VACUUM") // Otherwise PostgreSQL's first reader would pay for tidying the rows.
	return err
}

// mark raises the stock of the first product.
func (b *orderBook) mark() error {
	b.stock++
	_, err := b.db.Exec(fmt.Sprint("UPDATE products SET stock = ", b.stock, " WHERE id = 1"))
	return err
}

var stockPattern = regexp.MustCompile(`"stock":(\d+)`)

// shownStock returns what the dataset has for that, and fails if it is less than some number.
func (b *orderBook) shownStock(least int) (stock int, err error) {
	var answer strings.Builder
	err = b.admin.do(&answer, http.MethodGet, "/objects/Product/product-1", "", "", "")
	if match := stockPattern.FindStringSubmatch(answer.String()); err == nil && match != nil {
		stock, err = strconv.Atoi(match[1])
	}
	if err == nil && stock < least {
		err = fmt.Errorf("the stock is %d, not %d", stock, least)
	}
	return stock, err
}

// peerSteps time the mapping of the database to a file, by Ontic and by Morph-KGC.
func (b *orderBook) peerSteps(location string) []step {
	mapping, output, settings := b.path("orders", "sources", "erp.ttl"), b.path("orders.nt"), b.path("morph.ini")
	isWhole := untimed(func() error {
		var lines lineCounter
		file, err := os.Open(output)
		if err != nil {
			return err
		}
		_, err = io.Copy(&lines, file)
		if want := triplesPerProduct * b.products; int(lines) != want {
			err = fmt.Errorf("%s has %d triples, not %d", output, lines, want)
		}
		return errors.Join(err, file.Close(), os.Remove(output))
	})
	return []step{
		b.timed(b.prefix+"ontic map", func() error {
			return writeFile(output, func(sink io.Writer) error {
				return b.command(sink, nil, "map", mapping, "--database", location, "--to", "ntriples")
			})
		}), isWhole,
		b.timed(b.prefix+"Morph-KGC's mapping", func() error {
			_, address, _ := strings.Cut(location, "://")
			text := fmt.Appendf(nil, "[CONFIGURATION]\noutput_file=%s\nnumber_of_processes=%d\n[erp]\nmappings=%s\ndb_url=postgresql+psycopg://%s\n",
				output, runtime.NumCPU(), mapping, address)
			return inOrder(func() error { return os.WriteFile(settings, text, 0o600) }, exec.Command(b.morph, "-m", "morph_kgc", settings).Run)
		}), isWhole,
	}
}

// followSteps time the syncs that nobody asks for.
func (b *orderBook) followSteps() []step {
	held := min(heldRows, 5*b.products)
	hold := untimed(func() error {
		_, err := b.db.Exec("UPDATE lines SET quantity = NULL WHERE id <= $1", held)
		return cmp.Or(err, b.admin.expect(fmt.Sprintf(`"heldCount":%d,`, held), "/sources/erp/sync", jsonType, "{}"))
	})
	busy := fmt.Sprintf(" beside %d changes a second", changesPerSecond)
	return []step{b.lag("", 0), b.lag(busy, changesPerSecond), hold, b.lag(", with rows held", 0), b.lag(busy+", with rows held", changesPerSecond)}
}

// changeLines makes changes at some rate until a time, each a transaction, and returns how many it made.
func (b *orderBook) changeLines(rate int, began, end time.Time) (int, error) {
	var writers errgroup.Group
	var made atomic.Int64
	for range min(rate, 4) {
		writers.Go(func() (err error) {
			for err == nil && time.Now().Before(end) {
				n := made.Add(1)
				time.Sleep(time.Until(began.Add(time.Duration(n) * time.Second / time.Duration(rate))))
				_, err = b.db.Exec("UPDATE lines SET quantity = quantity + 1, product_id = $1 WHERE id = $2", 1+(n+began.Unix())%int64(b.products), 1+n*7919%int64(15*b.products))
			}
			return err
		})
	}
	err := writers.Wait()
	return int(made.Load()), err
}

// lag records how long a change takes to show, while others come at some rate. Those that it times come at a steady
// pace, and do not wait for the last to show: a stall counts against each change that it delays.
func (b *orderBook) lag(circumstances string, rate int) step {
	name := b.prefix + "lag" + circumstances + ": median, p99, the rate reached"
	return step{name, func() error {
		if !b.wants(name) {
			return nil
		}
		const pace, mostMarks = 10 * time.Millisecond, 1 << 16
		type mark struct {
			stock     int
			committed time.Time
		}
		began, marks, made := time.Now(), make(chan mark, mostMarks), 0
		end := began.Add(50 * b.duration)
		var writers errgroup.Group
		writers.Go(func() (err error) {
			made, err = b.changeLines(rate, began, end)
			return err
		})
		writers.Go(func() (err error) {
			defer close(marks)
			for n := 0; err == nil && n < mostMarks && (n == 0 || time.Now().Before(end)); n++ {
				time.Sleep(pace)
				if err = b.mark(); err == nil {
					marks <- mark{b.stock, time.Now()}
				}
			}
			return err
		})
		var lags []time.Duration
		var err error
		shown, shownAt := 0, began
		for m := range marks {
			if shown < m.stock && err == nil {
				err = b.server.retry(func() (err error) {
					shown, err = b.shownStock(m.stock)
					return err
				})
				shownAt = time.Now()
			}
			lags = append(lags, max(shownAt.Sub(m.committed), 0))
		}
		if err = cmp.Or(writers.Wait(), err); err != nil {
			return err
		}
		slices.Sort(lags)
		b.record(name, fmt.Sprintf("%s, %s, %s", formatDuration(lags[len(lags)/2]), formatDuration(lags[len(lags)*99/100]), formatRate(made, end.Sub(began))))
		return nil
	}}
}
