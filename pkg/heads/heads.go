// Package heads defines signed chain heads, which are kept outside the log. docs/audit.md is its reference.
//
// A session's head is the seq and the hash of its latest event, and so vouches for every event up to it.
// Heads are signed in batches, one to a line. Each batch names the digest of the one before.
package heads

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json/v2"
	"errors"
	"fmt"
	"time"
)

// Ext ends the name of every file of batches.
const Ext = ".heads"

const version = 1

// Head is where a session stood.
type Head struct {
	SessionID string `json:"session_id"`
	Seq       uint64 `json:"seq"`
	Hash      string `json:"hash"`
	// Erased says that the event is a tombstone.
	Erased bool `json:"erased,omitzero"`
}

// Batch is the heads that were signed at one time.
type Batch struct {
	// Chain is a random name that a chain's batches share, and Number counts them from 1.
	Chain  string `json:"chain"`
	Number uint64 `json:"batch"`
	// Previous is the Digest of the batch before, or "" for the first.
	Previous string    `json:"previous"`
	Time     time.Time `json:"ts"`
	// Key is the Fingerprint of the key that signed it.
	Key   string `json:"key"`
	Heads []Head `json:"heads"`

	// Digest is the SHA-256 of its line, in hex.
	Digest string `json:"-"`
}

// stored is a batch's line. The first member keeps a signature from being taken for one on anything else.
type stored struct {
	Version int `json:"reel_heads"`
	*Batch
}

const signatureOpen, signatureClose = `,"signature":"`, `"}`

// Sign returns the batch's line, and sets its Key and Digest. The signature is the last member, and covers the bytes before it.
func (b *Batch) Sign(key ed25519.PrivateKey) ([]byte, error) {
	b.Key = Fingerprint(key.Public().(ed25519.PublicKey))
	line, err := json.Marshal(stored{version, b})
	if err != nil {
		return nil, err
	}
	body := line[:len(line)-len("}")]
	signature := ed25519.Sign(key, body)
	line = append(base64.StdEncoding.AppendEncode(append(body, signatureOpen...), signature), signatureClose...)
	b.Digest = digest(line)
	return line, nil
}

func digest(line []byte) string {
	sum := sha256.Sum256(line)
	return hex.EncodeToString(sum[:])
}

// Parse reads a line without checking its signature.
func Parse(line []byte) (*Batch, error) {
	s := stored{Batch: &Batch{Digest: digest(line)}}
	switch err := json.Unmarshal(line, &s); {
	case s.Version != version && s.Version != 0:
		return nil, fmt.Errorf("heads version %d is unknown: this reel reads version %d", s.Version, version)
	case err != nil || s.Version == 0 || s.Number == 0:
		return nil, errors.New("it is not a batch of signed heads")
	}
	return s.Batch, nil
}

// Open reads a line that one of the keys has signed.
func Open(line []byte, keys []ed25519.PublicKey) (*Batch, error) {
	b, err := Parse(line)
	if err != nil {
		return nil, err
	}
	for _, key := range keys {
		if Fingerprint(key) != b.Key {
			continue
		}
		if !signed(line, key) {
			return nil, fmt.Errorf("the signature of batch %d is wrong: the line was changed or reformatted", b.Number)
		}
		return b, nil
	}
	return nil, fmt.Errorf("batch %d names the key %.40q, which was not given", b.Number, b.Key)
}

func signed(line []byte, key ed25519.PublicKey) bool {
	batch, rest, opened := bytes.CutLast(line, []byte(signatureOpen))
	text, closed := bytes.CutSuffix(rest, []byte(signatureClose))
	signature, err := base64.StdEncoding.Strict().AppendDecode(nil, text)
	return opened && closed && err == nil && ed25519.Verify(key, batch, signature)
}
