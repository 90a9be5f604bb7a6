package main

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"

	"github.com/onticdb/ontic/cluster/placement"
	"github.com/onticdb/ontic/dataset"
)

// A cluster is three members that hold the catalog.
type cluster struct {
	*benchmark
	members []*server
	// leader and follower are the dataset's, as findLeader last saw them.
	leader, follower *server
}

func (r *benchmark) timeCluster() error {
	c := &cluster{benchmark: r}
	point := pointPath()
	var leader, follower caller
	write := func(name string, at *caller) job { return job{name, func(int) error { return r.insert(*at, 1) }} }
	read := func(name string, at *caller, path string) step {
		return r.repeated(job{name, func(int) error { return at.find("supplier-", 1, path) }})
	}
	locate := untimed(func() error {
		err := c.members[0].retry(c.findLeader)
		if err == nil {
			leader, follower = c.leader.dataset(datasetName), c.follower.dataset(datasetName)
		}
		return err
	})
	var lost *server
	rejoin := func() error { return inOrder(lost.start, lost.awaitCatchUp) }
	return r.scenario(
		untimed(c.initialise),
		r.timed("cluster/start", func() error { return startAll(c.members...) }),
		r.timed("cluster/load", func() error { return c.members[0].loadCatalog() }),
		r.timed("cluster/apply", func() error { return c.members[0].applyPackage() }),
		untimed(c.settle),
		locate,
		read("cluster/linearizable read at the leader", &leader, point),
		read("cluster/linearizable read at a follower", &follower, point),
		read("cluster/local read at a follower", &follower, point+"&consistency=local"),
		r.repeated(write("cluster/write at the leader", &leader)),
		r.repeated(write("cluster/write at a follower", &follower)),
		r.rated(write("cluster/writes at the leader, 16 clients", &leader)),
		r.rated(write("cluster/writes at a follower, 16 clients", &follower)),
		locate,
		r.timed("cluster/from killing the leader to a write", func() error {
			lost = c.leader
			lost.kill()
			return c.follower.retry(func() error { return r.insert(follower, 1) })
		}),
		untimed(func() error { return concurrently(r.backlog(), write("", &follower).work) }),
		r.timed("cluster/a member catches up on a backlog", rejoin),
		untimed(func() error {
			lost.kill()
			return os.RemoveAll(lost.dir)
		}),
		r.timed("cluster/a member replaces a lost disk", rejoin))
}

func (c *cluster) initialise() error { return c.initialiseAs("") }

// initialiseAs gives the members and their fleet names that begin with a prefix.
func (c *cluster) initialiseAs(prefix string) error {
	args := []string{"cluster", "init", "--out", c.path(prefix + "fleet")}
	for _, name := range []string{"n1", "n2", "n3"} {
		member, err := c.newServer(prefix+name, "--config", c.path(prefix+"fleet", "fleet.yaml"), "--node", prefix+name)
		if err != nil {
			return err
		}
		c.members, args = append(c.members, member), append(args, "--member", member.entry)
	}
	return c.command(nil, nil, args...)
}

// shardAt returns the dataset's Raft group as a member sees it.
func shardAt(member *server) (dataset.ShardStatus, error) {
	root := member.root()
	defer root.client.CloseIdleConnections()
	status, err := decode[dataset.Status](root, http.MethodGet, "/v1/cluster", "")
	for _, shard := range status.Shards {
		if shard.Dataset == datasetName {
			return shard, nil
		}
	}
	return dataset.ShardStatus{}, errors.Join(errors.New("the cluster does not list the dataset"), err)
}

func (c *cluster) findLeader() error {
	shard, err := shardAt(c.members[0])
	i := slices.IndexFunc(c.members, func(member *server) bool { return member.name == shard.Leader })
	if i < 0 {
		return errors.Join(errors.New("the dataset has no leader"), err)
	}
	c.leader, c.follower = c.members[i], c.members[(i+1)%len(c.members)]
	return nil
}

// settle waits for the members that are still building what the leader has committed.
func (c *cluster) settle() (err error) {
	for _, member := range c.members {
		err = errors.Join(err, member.awaitCatchUp())
	}
	return err
}

func (s *server) awaitCatchUp() error { return s.retry(func() error { return caughtUp(s) }) }

// caughtUp fails unless a member has a serving replica that has applied every commit.
func caughtUp(member *server) error {
	shard, err := shardAt(member)
	var own, latest uint64
	for _, replica := range shard.Replicas {
		latest = max(latest, replica.Commit)
		if replica.Member == member.name && replica.Running && replica.State == placement.Serving {
			own = replica.Commit
		}
	}
	if err == nil && (own == 0 || own < latest) {
		err = fmt.Errorf("%s is at commit %d of %d", member.name, own, latest)
	}
	return err
}
