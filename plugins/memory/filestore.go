package memory

import (
	"bytes"
	"crypto/sha256"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"sync"
	"time"

	"go.etcd.io/bbolt"

	"github.com/reel/reel/pkg/plugin"
)

// lockWait bounds the wait for other processes that use the file.
const lockWait = 30 * time.Second

var (
	bucketName = []byte("memory")
	// checkpointKey is shorter than any entry's, which is a digest of its owner and then its key.
	checkpointKey = []byte("checkpoint")
)

// fileStore is a store in one file. The file is open only for one transaction at a time,
// so processes can share it and it can be deleted at any moment.
type fileStore struct {
	path string
	// mu spares the process's own callers the file's lock, which is polled.
	mu sync.Mutex
}

// newFileStore gives each instance and log a file of its own. The digest keeps names apart where case does not.
func newFileStore(dir, instance, log string) *fileStore {
	sum := sha256.Sum256([]byte(instance + " " + log))
	return &fileStore{path: filepath.Join(dir, fmt.Sprintf("%s-%x.db", instance, sum[:8]))}
}

// with opens the file for the length of a function.
func (s *fileStore) with(use func(*bbolt.DB) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	err := os.MkdirAll(filepath.Dir(s.path), 0o700)
	if err != nil {
		return err
	}
	db, err := bbolt.Open(s.path, 0o600, &bbolt.Options{Timeout: lockWait})
	if err != nil {
		return fmt.Errorf("cannot open %s (if it is damaged, delete it to have it rebuilt): %w", s.path, err)
	}
	defer db.Close()
	return use(db)
}

// view reads the bucket, unless there is none yet.
func (s *fileStore) view(read func(*bbolt.Bucket) error) error {
	return s.with(func(db *bbolt.DB) error {
		return db.View(func(tx *bbolt.Tx) error {
			if bucket := tx.Bucket(bucketName); bucket != nil {
				return read(bucket)
			}
			return nil
		})
	})
}

func (s *fileStore) checkpoint() (at plugin.Checkpoint, err error) {
	err = s.view(func(bucket *bbolt.Bucket) error { return load(bucket, checkpointKey, &at) })
	return at, err
}

func (s *fileStore) update(from, to plugin.Checkpoint, changes []change) error {
	if to.Seq == 0 {
		return s.drop(from)
	}
	return s.with(func(db *bbolt.DB) error {
		return db.Update(func(tx *bbolt.Tx) error {
			bucket, err := tx.CreateBucketIfNotExists(bucketName)
			if err != nil {
				return err
			}
			var at plugin.Checkpoint
			if err := load(bucket, checkpointKey, &at); err != nil || at != from {
				return err
			}
			for i := range changes {
				err = errors.Join(err, apply(bucket, &changes[i]))
			}
			return errors.Join(err, put(bucket, checkpointKey, to))
		})
	})
}

// drop removes the whole file, since bbolt keeps what is deleted in its free pages, and that may be an erased session's.
func (s *fileStore) drop(from plugin.Checkpoint) error {
	if at, err := s.checkpoint(); err != nil || at != from {
		return err
	}
	if err := os.Remove(s.path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func apply(bucket *bbolt.Bucket, c *change) error {
	key := keyOf(c.Owner, c.Key)
	var old *plugin.Entry
	if err := load(bucket, key, &old); err != nil {
		return err
	}
	if entry := c.over(old); entry != nil {
		return put(bucket, key, entry)
	}
	return bucket.Delete(key)
}

func (s *fileStore) get(owner plugin.Owner, key string) (entry *plugin.Entry, err error) {
	err = s.view(func(bucket *bbolt.Bucket) error { return load(bucket, keyOf(owner, key), &entry) })
	return entry, err
}

func (s *fileStore) list(owner plugin.Owner) (entries []plugin.Entry, err error) {
	err = s.view(func(bucket *bbolt.Bucket) error {
		for data := range owned(bucket, owner) {
			entries = append(entries, plugin.Entry{})
			if err := json.Unmarshal(data, &entries[len(entries)-1]); err != nil {
				return err
			}
		}
		return nil
	})
	return entries, err
}

func (s *fileStore) count(owner plugin.Owner) (count int, err error) {
	err = s.view(func(bucket *bbolt.Bucket) error {
		for range owned(bucket, owner) {
			count++
		}
		return nil
	})
	return count, err
}

func keyOf(owner plugin.Owner, key string) []byte {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q", owner.User, owner.Session))
	return append(sum[:], key...)
}

// owned yields the stored entries of an owner.
func owned(bucket *bbolt.Bucket, owner plugin.Owner) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		cursor, prefix := bucket.Cursor(), keyOf(owner, "")
		for key, data := cursor.Seek(prefix); bytes.HasPrefix(key, prefix) && yield(data); {
			key, data = cursor.Next()
		}
	}
}

// load leaves value as it is if the key is missing.
func load[T any](bucket *bbolt.Bucket, key []byte, value *T) error {
	if data := bucket.Get(key); data != nil {
		return json.Unmarshal(data, value)
	}
	return nil
}

func put[T any](bucket *bbolt.Bucket, key []byte, value T) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return bucket.Put(key, data)
}
