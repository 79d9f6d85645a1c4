// Package audit holds sessions to their signed heads. It needs no server: only the heads and a public key.
package audit

import (
	"cmp"
	"crypto/ed25519"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/reel/reel/internal/collate"
	"github.com/reel/reel/pkg/heads"
)

// Options says which heads to load.
type Options struct {
	// Paths are folders or files of heads, and Keys those that may have signed them.
	Paths []string
	Keys  []ed25519.PublicKey
	// Anchors are the digests of batches that must be among them.
	Anchors []string
	// Only, unless it is empty, lists the sessions whose heads are wanted.
	Only []string
}

// Chain describes one signer's batches.
type Chain struct {
	Name    string `json:"chain"`
	Batches uint64 `json:"batches"`
	// From and Until are when the first and the last were signed, and Anchor is the digest of the last.
	From   time.Time `json:"from"`
	Until  time.Time `json:"until"`
	Anchor string    `json:"anchor"`
}

// Ledger is every head that was signed, and not only each session's latest: those that a signer
// made of a rewritten log must not replace the earlier ones.
type Ledger struct {
	Chains []*Chain
	// Problems says what is wrong with the heads themselves.
	Problems []string

	options Options
	// table keeps each session's heads on disk.
	table *collate.Table
}

// signed is a head in the table.
type signed struct {
	Seq    uint64
	Hash   [32]byte
	Unix   int64
	Erased bool
}

func (s *signed) time() time.Time { return time.Unix(s.Unix, 0).UTC() }
func (s *signed) when() string    { return s.time().Format(time.RFC3339) }

// Load checks the heads' signatures and chains. Load them before reading a log that is in use, or they will be ahead of it.
func Load(options Options) (_ *Ledger, err error) {
	l := &Ledger{options: options}
	l.options.Anchors, l.options.Only = slices.Clone(options.Anchors), slices.Sorted(slices.Values(options.Only))
	if l.table, err = collate.New(); err != nil {
		return nil, err
	}
	for i := 0; i < len(options.Paths) && err == nil; i++ {
		err = l.readChains(options.Paths[i])
	}
	if err = cmp.Or(err, l.table.Finish()); err == nil && len(l.Chains) == 0 {
		err = errors.New("no batch of heads is signed by that key: " + cmp.Or(append(l.Problems, "the files are empty")...))
	}
	if err != nil {
		l.Close()
		return nil, err
	}
	for _, anchor := range l.options.Anchors {
		l.Problems = append(l.Problems, fmt.Sprintf("no batch has the digest %s: the heads were cut short or replaced", anchor))
	}
	return l, nil
}

// Close frees the ledger.
func (l *Ledger) Close() { l.table.Close() }

// add takes a batch whose signature is good.
func (l *Ledger) add(batch *heads.Batch) error {
	l.options.Anchors = slices.DeleteFunc(l.options.Anchors, func(anchor string) bool { return anchor == batch.Digest })
	at := slices.IndexFunc(l.Chains, func(c *Chain) bool { return c.Name == batch.Chain })
	if at < 0 {
		at, l.Chains = len(l.Chains), append(l.Chains, &Chain{Name: batch.Chain, From: batch.Time})
	}
	if chain := l.Chains[at]; batch.Number > chain.Batches {
		chain.Batches, chain.Until, chain.Anchor = batch.Number, batch.Time, batch.Digest
	}
	for _, head := range batch.Heads {
		if _, wanted := slices.BinarySearch(l.options.Only, head.SessionID); !wanted && len(l.options.Only) > 0 {
			continue
		}
		data, _ := binary.Append(nil, binary.LittleEndian, &signed{head.Seq, hashBytes(head.Hash), batch.Time.Unix(), head.Erased}) // its size is fixed
		if err := l.table.Add(head.SessionID, data); err != nil {
			return err
		}
	}
	return nil
}

// hashBytes gives anything that is not a hash a value that no event has.
func hashBytes(text string) (hash [32]byte) {
	decoded, _ := hex.DecodeString(text)
	copy(hash[:], decoded)
	return hash
}

// heads returns a session's heads by seq, and those of one seq in the order of their signing.
func (l *Ledger) heads(id string) ([]signed, error) {
	data, err := l.table.Get(id)
	if err != nil {
		return nil, err
	}
	found := make([]signed, len(data)/binary.Size(signed{}))
	_, err = binary.Decode(data, binary.LittleEndian, found)
	slices.SortFunc(found, func(a, b signed) int { return cmp.Or(cmp.Compare(a.Seq, b.Seq), cmp.Compare(a.Unix, b.Unix)) })
	return found, err
}
