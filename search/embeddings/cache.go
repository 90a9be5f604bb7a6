package embeddings

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"time"

	"go.etcd.io/bbolt"
)

// A cache is a file of vectors by the hash of their text, with a bucket for each model. Nothing is
// lost with the file but the time and money to ask again.
type cache struct {
	path, model string
	db          *bbolt.DB // nil until the first get
}

// get returns nil for each text that the file lacks. It must not run beside any other call.
func (c *cache) get(texts []string) (vectors [][]float32, err error) {
	if c.db == nil {
		if c.db, err = bbolt.Open(c.path, 0o600, &bbolt.Options{Timeout: time.Second}); err != nil {
			return nil, fmt.Errorf("opening %s, which is safe to delete: %w", c.path, err)
		}
	}
	vectors = make([][]float32, len(texts))
	return vectors, c.db.View(func(tx *bbolt.Tx) error {
		bucket := tx.Bucket([]byte(c.model))
		for i := 0; i < len(texts) && bucket != nil; i++ {
			if stored := bucket.Get(keyOf(texts[i])); stored != nil {
				vectors[i] = make([]float32, len(stored)/4)
				if _, err := binary.Decode(stored, binary.LittleEndian, vectors[i]); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// put follows a get. Several may run at once.
func (c *cache) put(texts []string, vectors [][]float32) error {
	return c.db.Update(func(tx *bbolt.Tx) error {
		bucket, err := tx.CreateBucketIfNotExists([]byte(c.model))
		for i := 0; i < len(texts) && err == nil; i++ {
			var encoded []byte
			if encoded, err = binary.Append(nil, binary.LittleEndian, vectors[i]); err == nil {
				err = bucket.Put(keyOf(texts[i]), encoded)
			}
		}
		return err
	})
}

func (c *cache) close() error {
	if c.db == nil {
		return nil
	}
	return c.db.Close()
}

func keyOf(text string) []byte {
	hash := sha256.Sum256([]byte(text))
	return hash[:]
}
