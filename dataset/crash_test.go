package dataset

import (
	"bufio"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/onticdb/ontic/graph"
)

const (
	crashDirVariable   = "ONTIC_TEST_CRASH_DIR"
	crashRoundVariable = "ONTIC_TEST_CRASH_ROUND"
	crashLoadQuads     = 15_000
)

func TestMain(m *testing.M) {
	if dir := os.Getenv(crashDirVariable); dir != "" {
		fmt.Println("failed", writeUntilKilled(dir, os.Getenv(crashRoundVariable)))
		os.Exit(1)
	}
	os.Exit(m.Run())
}

// writeUntilKilled writes, loads, creates datasets and trims the log all at once. It prints the name
// of each load before it begins, and of each write and load once it is acknowledged.
func writeUntilKilled(dir, round string) error {
	ctx := context.Background()
	fmt.Println("opening -")
	c, err := Open(dir, Config{})
	if err != nil {
		return err
	}
	d, err := c.Get("test")
	if err != nil {
		return err
	}
	failed := make(chan error)
	repeat := func(prefix string, step func(name string) error) {
		for n := 0; ; n++ {
			if err := step(fmt.Sprintf("%s%sn%d", prefix, round, n)); err != nil {
				failed <- err
			}
		}
	}
	acknowledge := func(event, name string, err error) error {
		if err == nil {
			fmt.Println(event, name)
		}
		return err
	}
	for _, client := range []string{"a", "b", "c"} {
		go repeat(client, func(name string) error {
			_, err := tryUpdate(d, fmt.Sprintf(`INSERT DATA { :%s :first 1; :second 2 }`, name))
			return acknowledge("wrote", name, err)
		})
	}
	go repeat("load", func(name string) error {
		fmt.Println("loading", name)
		l := loadOf(filler(name, crashLoadQuads))
		l.LoadMemory = int64(rand.IntN(2)) << 20 // Half of them are built in parts.
		_, err := d.Load(ctx, l)
		return acknowledge("loaded", name, err)
	})
	go repeat("new", func(name string) error {
		_, err := c.Load(ctx, name, loadOf(filler("p", 10)))
		time.Sleep(100 * time.Millisecond)
		return acknowledge("created", name, err)
	})
	go repeat("", func(string) error {
		time.Sleep(150 * time.Millisecond)
		return d.replica.Shard.TrimLog(ctx, 0)
	})
	return <-failed
}

// runAndKill kills a child some time after it has printed an event, and adds all that it printed.
func runAndKill(t *testing.T, dir string, round int, trigger string, delay time.Duration, events map[string][]string) {
	child := exec.Command(os.Args[0])
	child.Env = append(os.Environ(), crashDirVariable+"="+dir, fmt.Sprint(crashRoundVariable, "=", round))
	var stderr strings.Builder
	child.Stderr = &stderr
	stdout, err := child.StdoutPipe()
	must(t, err)
	must(t, child.Start())
	killer := time.AfterFunc(2*time.Minute, func() { _ = child.Process.Kill() })
	defer killer.Stop()
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		event, name, _ := strings.Cut(lines.Text(), " ")
		events[event] = append(events[event], name)
		if event == trigger {
			killer.Reset(delay)
			trigger = ""
		}
	}
	if err := child.Wait(); trigger != "" || events["failed"] != nil || stderr.Len() > 0 {
		t.Fatalf("round %d: the child ended with %v: %v\n%s", round, err, events["failed"], &stderr)
	}
}

func TestKilledProcessKeepsAcknowledgedWritesAndNoHalfLoads(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	c := open(t, dir, Config{})
	create(t, c, Options{})
	must(t, c.Close())
	random := rand.New(rand.NewPCG(5, 6))
	events := map[string][]string{}
	for round := range 12 {
		trigger := []string{"loaded", "opening", "wrote", "created"}[round%4]
		runAndKill(t, dir, round, trigger, time.Duration(random.IntN(150_000))*time.Microsecond, events)
		if round%3 == 2 { // The other rounds leave the recovery to a child that may be killed in it.
			checkRecovery(t, dir, events)
		}
	}
}

func checkRecovery(t *testing.T, dir string, events map[string][]string) {
	c := open(t, dir, Config{})
	defer func() { must(t, c.Close()) }()
	d := get(t, c)
	r, err := d.Read(t.Context(), At{})
	must(t, err)
	defer r.Close()
	for _, name := range events["wrote"] {
		if id, found := r.Snapshot().Lookup(iri(name)); !found || r.Snapshot().Count(graph.Quad{S: id}) != 2 {
			t.Fatalf("the acknowledged write %s is lost", name)
		}
	}
	wantCount(t, d, "second", count(t, d, "first"))
	for _, name := range events["loading"] {
		if got := count(t, d, name); got != 0 && got != crashLoadQuads {
			t.Fatalf("%d quads of the load %s are visible", got, name)
		}
	}
	for _, name := range events["loaded"] {
		wantCount(t, d, name, crashLoadQuads)
	}
	for _, name := range events["created"] {
		_, err := c.Get(name)
		must(t, err)
	}
	for _, other := range c.List() {
		if other != d {
			wantCount(t, other, "p", 10)
		}
	}
	if stored, err := c.inner.Node.Stored(); err != nil || len(stored) != len(c.List())+1 {
		t.Fatalf("%d datasets have the shards %v, %v", len(c.List()), stored, err)
	}
}
