package main

import (
	"cmp"
	"crypto/rand"
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
	"golang.org/x/sync/errgroup"
	_ "modernc.org/sqlite"
)

// changesPerSecond is the load under which a follower's lag is measured.
const changesPerSecond = 5000

// An orderBook is a database with the tables that the package orders maps, and a server that syncs it.
type orderBook struct {
	*benchmark
	prefix string
	db     *sql.DB
	server *server
	admin  caller
	// products is the unit of size: each brings 84 triples.
	products int
}

func (r *benchmark) timeSources() error {
	path := r.path("orders.db")
	if err := r.timeSource("sqlite", path+"?_pragma=journal_mode(wal)", "sqlite:"+path, nil); err != nil || r.postgres == "" {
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
	err = r.timeSource("pgx", address.String(), address.String(), (*orderBook).lagUnderLoad)
	_, dropErr := owner.Exec("DROP DATABASE " + name + " WITH (FORCE)")
	return cmp.Or(err, dropErr)
}

// timeSource times the syncs of a database, and with follow those that nobody asks for.
func (r *benchmark) timeSource(driver, dsn, location string, follow func(*orderBook, int) step) (err error) {
	b := &orderBook{benchmark: r, prefix: "source/" + map[string]string{"sqlite": "SQLite", "pgx": "PostgreSQL"}[driver] + ": ", products: max(r.size/84, 10)}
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
	steps := []step{
		untimed(func() error {
			return inOrder(func() error {
				return os.WriteFile(config, fmt.Appendf(nil, "sources: {erp: {url: %q}}", location), 0o600)
			}, b.fill, b.server.start)
		}),
		r.timed(b.prefix+"first sync, validated", func() error {
			err := b.server.cli("Installed", "apply", "--dataset", datasetName, r.path("orders"))
			return cmp.Or(err, b.server.retry(func() error {
				time.Sleep(10 * time.Millisecond)
				return b.admin.find(`"state":"current"`, 1, "/sources/erp")
			}), b.admin.find(fmt.Sprint(`"product-`, b.products, `"`), 1, fmt.Sprint("/objects/Product/product-", b.products)))
		}),
		{b.prefix + "its peak memory", func() error {
			r.record(b.prefix+"its peak memory", b.server.peakMemory())
			return nil
		}},
		untimed(sync), // A follower indexes its rows after the first commit.
		r.repeated(job{b.prefix + "one change, and a sync", func(n int) error { return inOrder(func() error { return b.mark(n + 1) }, sync, b.seen(n+1)) }}),
	}
	if follow != nil {
		steps = append(steps, follow(b, 0), follow(b, changesPerSecond))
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
	return nil
}

func (b *orderBook) mark(stock int) error {
	_, err := b.db.Exec(fmt.Sprint("UPDATE products SET stock = ", stock, " WHERE id = 1"))
	return err
}

func (b *orderBook) seen(stock int) func() error {
	return func() error { return b.admin.find(fmt.Sprintf(`"stock":%d,`, stock), 1, "/objects/Product/product-1") }
}

// lagUnderLoad records how long a change takes to show, while others come at some rate, each a transaction.
func (b *orderBook) lagUnderLoad(rate int) step {
	name := fmt.Sprintf("%slag beside %d changes a second: median, p99, the rate reached", b.prefix, rate)
	return step{name, func() error {
		var others errgroup.Group
		var made atomic.Int64
		began, duration := time.Now(), 50*b.duration
		for range min(rate, 4) {
			others.Go(func() (err error) {
				for err == nil && time.Since(began) < duration {
					n := made.Add(1)
					time.Sleep(time.Until(began.Add(time.Duration(n) * time.Second / time.Duration(rate))))
					_, err = b.db.Exec("UPDATE lines SET quantity = quantity + 1, product_id = $1 WHERE id = $2", 1+n%int64(b.products), 1+n*7919%int64(15*b.products))
				}
				return err
			})
		}
		var lags []time.Duration
		var err error
		for err == nil && (lags == nil || time.Since(began) < duration) {
			time.Sleep(10 * time.Millisecond)
			stock := 1_000_000 + rate*100 + len(lags)
			err = b.mark(stock)
			committed := time.Now()
			err = cmp.Or(err, b.server.retry(b.seen(stock)))
			lags = append(lags, time.Since(committed))
		}
		err = cmp.Or(others.Wait(), err)
		slices.Sort(lags)
		b.record(name, fmt.Sprintf("%s, %s, %s", formatDuration(lags[len(lags)/2]), formatDuration(lags[len(lags)*99/100]), formatRate(int(made.Load()), time.Since(began))))
		return err
	}}
}
