package main

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/onticdb/ontic/internal/rafttest"
)

// timeDamage changes a byte of the leader's open dictionary, twice. Every step fails on a wrong answer, or if
// a member has ended.
func (r *benchmark) timeDamage() error {
	const value = "the-value-that-was-written"
	c := &cluster{benchmark: r}
	path := "/sparql?consistency=local&query=" + url.QueryEscape("SELECT * { <urn:damage> ?p ?o }")
	read := func(member *server) error { return member.dataset(datasetName).find(value, 1, path) }
	readAll := untimed(func() (err error) {
		for _, member := range c.members {
			err = errors.Join(err, member.awaitCatchUp(), read(member))
		}
		return err
	})
	var damaged []string
	flip := untimed(func() error {
		return c.leader.retry(func() (err error) {
			// A backup takes a checkpoint, which puts the value in a file.
			if err = c.leader.cli("", "backup", "--out", r.path("damage.backup")); err == nil {
				damaged, err = rafttest.FlipText(filepath.Join(c.leader.dir, "shards", "*", "*", "graph", "*.terms"), value)
			}
			return errors.Join(err, os.RemoveAll(r.path("damage.backup")))
		})
	})
	repaired := func() error {
		return c.leader.retry(func() error {
			if _, err := os.Stat(damaged[0]); err == nil {
				return fmt.Errorf("%s is still there", damaged[0])
			}
			return caughtUp(c.leader)
		})
	}
	locate := untimed(func() error { return c.members[0].retry(c.findLeader) })
	return r.scenario(
		untimed(func() error { return c.initialiseAs("damage-") }),
		untimed(func() error { return startAll(c.members...) }),
		untimed(func() error { return c.members[0].loadCatalog() }),
		untimed(func() error {
			// The long second value makes the log worth trimming at any size, so a new member needs a snapshot.
			update := fmt.Sprintf("INSERT DATA { <urn:damage> <urn:p> %q . <urn:padding> <urn:p> %q }", value, strings.Repeat("x", 300<<10))
			return c.members[0].dataset(datasetName).expect(`"added":2`, "/sparql", "application/sparql-update", update)
		}),
		readAll, locate, flip,
		r.timed("isolation/damage: the read that meets a changed byte is answered rightly", func() error { return read(c.leader) }),
		r.timed("isolation/damage: from that read until the replica is repaired", repaired),
		readAll, locate,
		untimed(func() error {
			c.follower.kill()
			return os.RemoveAll(c.follower.dir)
		}),
		flip,
		r.timed("isolation/damage: a new disk gets the right data while the leader is damaged", func() error {
			return inOrder(c.follower.start, c.follower.awaitCatchUp, func() error { return read(c.follower) })
		}),
		untimed(func() error { return inOrder(func() error { return read(c.leader) }, repaired) }),
		readAll,
		untimed(func() error {
			for _, member := range c.members {
				member.kill()
			}
			return nil
		}))
}
