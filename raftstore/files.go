package raftstore

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/damage"
	"github.com/onticdb/ontic/internal/durable"
	"github.com/onticdb/ontic/internal/fault"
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
	Stages map[StageID]stagedFile `json:"stages"`
	// Manifest and RecordSum describe the graph and the records. They are current only in a stored state.
	Manifest  []byte  `json:"manifest"`
	RecordSum *uint64 `json:"recordSum,omitempty"` // see recordTerm; if it is absent, opening finds it
}

// replicaFiles are one copy of a shard's state, in a numbered folder. A snapshot from the leader is
// unpacked beside it and renamed to the next number, so after a crash the highest number is a whole
// copy.
type replicaFiles struct {
	keys      keyFilter // of the records in db
	node      *Node
	dir       string
	statePath string
	number    uint64
	// db and graph are nil in a copy that failed to open.
	db     *bbolt.DB
	graph  *graph.Store
	failed atomic.Pointer[fault.Error]
	closed atomic.Bool
}

// openLatestFiles opens a shard's newest copy, and deletes the others.
func (n *Node) openLatestFiles(shardDir string) (*replicaFiles, state, error) {
	numbers, err := numberedEntries(shardDir)
	if len(numbers) == 0 && (err == nil || errors.Is(err, fs.ErrNotExist)) {
		numbers = []uint64{1}
		_, err = n.createFiles(shardDir, func(string, *bbolt.DB) error { return durable.SyncDir(filepath.Dir(shardDir)) })
	}
	if err != nil {
		return nil, state{}, err
	}
	f, saved, err := n.openFiles(shardDir, numbers[len(numbers)-1])
	if err == nil {
		f.removeOthers()
	}
	return f, saved, err
}

// removeOthers deletes the shard's other copies, whole or not.
func (f *replicaFiles) removeOthers() {
	entries, err := os.ReadDir(filepath.Dir(f.dir))
	for _, entry := range entries {
		_, notNumber := strconv.ParseUint(entry.Name(), 10, 64)
		if path := filepath.Join(filepath.Dir(f.dir), entry.Name()); path != f.dir && (notNumber == nil || entry.Name() == incomingDir) {
			err = errors.Join(err, os.RemoveAll(path))
		}
	}
	if err != nil {
		f.node.config.Logger.Warn("an old copy of a shard stays until the next start", "error", err)
	}
}

// createFiles makes a copy, which gets the next number only once fill has succeeded and all is durable.
func (n *Node) createFiles(shardDir string, fill func(dir string, db *bbolt.DB) error) (number uint64, _ error) {
	dir := filepath.Join(shardDir, incomingDir)
	graphPath, stagedPath := filepath.Join(dir, graphDir), filepath.Join(dir, stagedDir)
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(graphPath, 0o700), os.Mkdir(stagedPath, 0o700)); err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	numbers, err := numberedEntries(shardDir)
	if err != nil {
		return 0, err
	}
	db, err := openDatabase(dir)
	if err != nil {
		return 0, err
	}
	db.NoSync = true
	err = db.Update(func(tx *bbolt.Tx) error {
		_, stateErr := tx.CreateBucket([]byte(stateBucket))
		_, recordsErr := tx.CreateBucket([]byte(recordsBucket))
		return errors.Join(stateErr, recordsErr, putState(tx, state{RecordSum: new(uint64)}))
	})
	if err == nil {
		err = damage.Catch(func() error { return fill(dir, db) })
	}
	if err = errors.Join(err, db.Sync(), db.Close(), durable.SyncDir(graphPath), durable.SyncDir(stagedPath), durable.SyncDir(dir)); err != nil {
		return 0, err
	}
	number = slices.Max(append(numbers, 0)) + 1
	if err := n.config.Hook.Do(damage.Rename, dir, func() error { return os.Rename(dir, numbered(shardDir, number)) }); err != nil {
		return 0, err
	}
	return number, durable.SyncDir(shardDir)
}

func openDatabase(dir string) (db *bbolt.DB, err error) {
	path := filepath.Join(dir, stateFile)
	err = catchDamage(path, func() (err error) {
		options := &bbolt.Options{Timeout: time.Second, FreelistType: bbolt.FreelistMapType, InitialMmapSize: initialMapBytes()}
		if db, err = bbolt.Open(path, 0o600, options); err != nil {
			return damage.Unreadable(path, err)
		}
		db.AllocSize = 1 << 20
		return nil
	})
	return db, err
}

// openFiles opens a copy and verifies its small files. The others are verified as they are used, and a large database
// also by [storedCheckpoint.finishOpening].
func (n *Node) openFiles(shardDir string, number uint64) (_ *replicaFiles, saved state, err error) {
	f := &replicaFiles{node: n, dir: numbered(shardDir, number), number: number}
	f.statePath = filepath.Join(f.dir, stateFile)
	if f.db, err = openDatabase(f.dir); err != nil {
		return nil, saved, err
	}
	saved, err = f.readState()
	if err == nil {
		err = f.removeStagedExcept(saved.Stages)
	}
	if err == nil {
		f.graph, err = graph.OpenWith(filepath.Join(f.dir, graphDir), saved.Manifest, graph.Options{
			OnDamage: f.fail, Hook: n.config.Hook, Reserve: func(bytes int64) error { return n.checkSpaceForCopy(uint64(bytes)) },
		})
	}
	if err != nil {
		closeDamaged(f.db)
		return nil, saved, err
	}
	return f, saved, nil
}

// readState verifies a small database too. It leaves the filter of a large one incomplete.
func (f *replicaFiles) readState() (saved state, err error) {
	const smallBytes = 16 << 20 // These take some tens of milliseconds.
	var size int64
	err = catchDamage(f.statePath, func() error {
		return f.db.View(func(tx *bbolt.Tx) (err error) {
			size = tx.Size()
			saved, err = getState(tx)
			return err
		})
	})
	if err == nil && (size <= smallBytes || saved.RecordSum == nil) {
		return verifyDatabase(f.db, &f.keys)
	}
	f.keys.incomplete.Store(true)
	return saved, err
}

// finishOpening verifies the records with which a copy was opened, and completes its filter. It ends early if the
// copy is closed.
func (c *storedCheckpoint) finishOpening() {
	err := c.scanRecords(func(record Record) error {
		c.files.keys.add([]byte(record.Key))
		return nil
	})
	c.files.keys.incomplete.Store(c.files.failIfUnsafe(err) != nil)
}

// verifyDatabase returns the stored state, having held the records against its sum or given it one.
func verifyDatabase(db *bbolt.DB, keys *keyFilter) (saved state, err error) {
	var sum uint64
	err = catchDamage(db.Path(), func() error {
		err := db.View(func(tx *bbolt.Tx) (err error) {
			if saved, err = getState(tx); err == nil {
				sum, err = bucketOf(tx, recordsBucket).sum(keys)
			}
			return err
		})
		if err != nil || saved.RecordSum != nil {
			return err
		}
		saved.RecordSum = &sum
		return db.Update(func(tx *bbolt.Tx) error { return putState(tx, saved) })
	})
	if err == nil && *saved.RecordSum != sum {
		err = errRecordSum(db.Path())
	}
	return saved, err
}

func errRecordSum(path string) error {
	return damage.New(path, "its records are not those that were written")
}

func getState(tx *bbolt.Tx) (s state, err error) {
	var value []byte
	if tx.Bucket([]byte(stateBucket)) != nil {
		value, err = bucketOf(tx, stateBucket).get([]byte(stateKey))
	}
	if err == nil && json.Unmarshal(value, &s) != nil {
		err = damage.New(tx.DB().Path(), "it holds no state")
	}
	return s, err
}

func putState(tx *bbolt.Tx, s state) error {
	value, err := json.Marshal(s)
	if err != nil {
		return err
	}
	return bucketOf(tx, stateBucket).put([]byte(stateKey), value)
}

// transact runs a transaction with db.View or db.Update, and fails the copy if that meets damage.
func (f *replicaFiles) transact(begin func(*bbolt.DB, func(*bbolt.Tx) error) error, run func(*bbolt.Tx) error) error {
	if err := f.failure(); err != nil {
		return err
	}
	err := catchDamage(f.statePath, func() error { return begin(f.db, run) })
	if errors.Is(err, bolterrors.ErrDatabaseNotOpen) {
		return errStopped()
	}
	return f.failIfUnsafe(err)
}

func (f *replicaFiles) close() error {
	if f.closed.Swap(true) || f.graph == nil {
		return nil
	}
	f.graph.Close()
	if f.failure() != nil {
		closeDamaged(f.db)
		return nil
	}
	return f.db.Close()
}

// closeDamaged does not wait for long, as a panic inside bbolt can leave one of its locks held.
func closeDamaged(db *bbolt.DB) {
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		_ = damage.Catch(db.Close) // The file is given up anyway.
	}()
	select {
	case <-closed:
	case <-time.After(time.Second):
	}
}

// initialMapBytes is the address space that a database takes from the start. Whenever bbolt must map more,
// it stops all readers while it copies what the checkpoint has written so far. On Windows it would also
// make the file that large.
func initialMapBytes() int {
	if runtime.GOOS == "windows" || strconv.IntSize < 64 {
		return 0
	}
	return 1 << 30
}
