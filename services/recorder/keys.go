package recorder

import "encoding/binary"

// layout changes whenever the keys or rows do. A directory with another is rebuilt from the log.
const layout = 6

// In most keys a session is known by its first commit's stream sequence. So sessions sort by when
// they started, and new keys come near the end of their range, which leaves Pebble little to compact.

// key returns a kind of key, followed by numbers in sort order.
func key(kind byte, numbers ...uint64) []byte {
	k := append(make([]byte, 0, 1+8*len(numbers)), kind)
	for _, n := range numbers {
		k = binary.BigEndian.AppendUint64(k, n)
	}
	return k
}

// number returns the i-th number of a key, from 0.
func number(key []byte, i int) uint64 { return binary.BigEndian.Uint64(key[1+8*i:]) }

// The kinds of key, each with its numbers and what it holds.
const (
	kindRow    = 't' // session: its row
	kindFacet  = 'i' // facet, session: nothing
	kindActive = 'a' // quarter, session: nothing, if it has an event in that quarter of an hour
	kindPiece  = 'g' // last commit, session: nothing, for each piece of words
	kindSieve  = 'b' // bucket, last commit: one bucket of a segment's sieve
)

var keyMark = []byte("m") // the mark

func keyFirst(id string) []byte    { return append([]byte("s"), id...) } // a session's first commit
func keySnapshot(id string) []byte { return append([]byte("p"), id...) } // its snapshot

// part is a kind of data that grows with a session. Each batch adds a piece, and none is ever rewritten.
type part byte

const (
	partWords    part = 'w' // text, as appendWords leaves it
	partCharges  part = 'u' // a list of charges
	partFailures part = 'f' // a list of failures
)

// key orders pieces by their session, and then by their own last commit.
func (p part) key(first, last uint64) []byte { return key(byte(p), first, last) }

// keyRunning exists while a session has work in flight, and holds the stream sequence of its last commit.
func keyRunning(partition int, id string) []byte { return append([]byte{'r', byte(partition)}, id...) }
func runningAt(key []byte) (int, string)         { return int(key[1]), string(key[2:]) }
