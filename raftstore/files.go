package raftstore

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"go.etcd.io/bbolt"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/durable"
)

const (
	stateFile   = "state.db"
	graphDir    = "graph"
	stagedDir   = "staged"
	incomingDir = "incoming"
	stateBucket = "state"
	stateKey    = "state"
)

// state is all that a checkpoint stores beside the records.
type state struct {
	Applied uint64 `json:"applied"` // the Raft index
	Batch   uint64 `json:"batch"`   // the ID of the last batch applied
	Head    Commit `json:"head"`
	Oldest  uint64 `json:"oldest"`
	// Stages is replaced, never modified, because views share it.
	Stages   map[StageID]stagedFile `json:"stages"`
	Manifest []byte                 `json:"manifest"` // of the graph, as of the last checkpoint
}

// replicaFiles are one copy of a shard's state, in a numbered folder. A snapshot from the leader is
// unpacked beside it and renamed to the next number, so after a crash the highest number is a whole
// copy.
type replicaFiles struct {
	dir    string
	number uint64
	db     *bbolt.DB
	graph  *graph.Store
}

// openLatestFiles opens a shard's newest copy, and deletes the others.
func openLatestFiles(shardDir string) (*replicaFiles, state, error) {
	if err := os.MkdirAll(shardDir, 0o700); err != nil {
		return nil, state{}, err
	}
	numbers, err := numberedEntries(shardDir)
	if err != nil {
		return nil, state{}, err
	}
	if len(numbers) == 0 {
		empty := func(string, *bbolt.DB) error { return durable.SyncDir(filepath.Dir(shardDir)) }
		if err := createFiles(shardDir, 1, empty); err != nil {
			return nil, state{}, err
		}
		numbers = []uint64{1}
	}
	latest := len(numbers) - 1
	for _, number := range numbers[:latest] {
		err = errors.Join(err, os.RemoveAll(numbered(shardDir, number)))
	}
	if err = errors.Join(err, os.RemoveAll(filepath.Join(shardDir, incomingDir))); err != nil {
		return nil, state{}, err
	}
	return openFiles(shardDir, numbers[latest])
}

// createFiles makes a copy, which gets its number only once fill has succeeded and all is durable.
func createFiles(shardDir string, number uint64, fill func(dir string, db *bbolt.DB) error) error {
	dir := filepath.Join(shardDir, incomingDir)
	graphPath, stagedPath := filepath.Join(dir, graphDir), filepath.Join(dir, stagedDir)
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(graphPath, 0o700), os.Mkdir(stagedPath, 0o700)); err != nil {
		return err
	}
	db, err := openDatabase(dir)
	if err != nil {
		return err
	}
	db.NoSync = true
	err = db.Update(func(tx *bbolt.Tx) error {
		_, stateErr := tx.CreateBucket([]byte(stateBucket))
		_, recordsErr := tx.CreateBucket([]byte(recordsBucket))
		return errors.Join(stateErr, recordsErr, putState(tx, state{}))
	})
	if err == nil {
		err = fill(dir, db)
	}
	if err = errors.Join(err, db.Sync(), db.Close(), durable.SyncDir(graphPath), durable.SyncDir(stagedPath), durable.SyncDir(dir)); err != nil {
		return err
	}
	if err := os.Rename(dir, numbered(shardDir, number)); err != nil {
		return err
	}
	return durable.SyncDir(shardDir)
}

func openDatabase(dir string) (db *bbolt.DB, err error) {
	path := filepath.Join(dir, stateFile)
	defer recoverDamage(path, &err)
	db, err = bbolt.Open(path, 0o600, &bbolt.Options{Timeout: time.Second, FreelistType: bbolt.FreelistMapType})
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	db.AllocSize = 1 << 20
	return db, nil
}

func openFiles(shardDir string, number uint64) (*replicaFiles, state, error) {
	f := &replicaFiles{dir: numbered(shardDir, number), number: number}
	var saved state
	var err error
	if f.db, err = openDatabase(f.dir); err != nil {
		return nil, saved, err
	}
	saved, err = getState(f.db)
	if err == nil {
		err = f.removeStagedExcept(saved.Stages)
	}
	if err == nil {
		f.graph, err = graph.Open(filepath.Join(f.dir, graphDir), saved.Manifest)
	}
	if err != nil {
		return nil, saved, errors.Join(err, f.db.Close())
	}
	return f, saved, nil
}

func getState(db *bbolt.DB) (s state, err error) {
	defer recoverDamage(db.Path(), &err)
	err = db.View(func(tx *bbolt.Tx) error {
		if tx.Bucket([]byte(stateBucket)) == nil {
			return fmt.Errorf("%s holds no state", db.Path())
		}
		value, err := bucketOf(tx, stateBucket).get([]byte(stateKey))
		if err != nil {
			return err
		}
		return json.Unmarshal(value, &s)
	})
	return s, err
}

// recoverDamage, when deferred, turns bbolt's panic at a page that makes no sense into an error.
func recoverDamage(path string, err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%s is damaged: %v", path, cause)
	}
}

func putState(tx *bbolt.Tx, s state) error {
	value, err := json.Marshal(s)
	if err != nil {
		return err
	}
	return bucketOf(tx, stateBucket).put([]byte(stateKey), value)
}

func (f *replicaFiles) close() error {
	f.graph.Close()
	return f.db.Close()
}
