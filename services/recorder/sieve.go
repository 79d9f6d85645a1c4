package recorder

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"iter"
	"math"
	"math/bits"
	"slices"
	"unicode/utf8"

	"github.com/cockroachdb/pebble/v2"
)

// Pieces of words are grouped, in the order that they were written, into segments. A segment's sieve is
// the set of its words' hashes, and a search reads only the segments whose sieve has all of its words.
// That takes a few keys for a megabyte of text, where an inverted index takes a key for each word.
//
// A hash is too short to tell its word, so a sieve may outlive a session. It is stored in buckets, of which a search reads few.

const (
	// A segment ends at whichever of these it reaches first.
	segmentBytes, segmentPieces = 1 << 20, 1024

	hashBits, bucketBits = 24, 6
	bucketSpan           = 1 << (hashBits - bucketBits)
)

// tail is the pieces that are in no segment yet.
type tail struct {
	// After is the last commit of the last segment.
	After         uint64
	Bytes, Pieces int
}

func (t *tail) add(piece []byte) { t.Bytes, t.Pieces = t.Bytes+len(piece), t.Pieces+1 }
func (t *tail) full() bool       { return t.Bytes >= segmentBytes || t.Pieces >= segmentPieces }

// segment is the pieces whose last commit is in (after, through].
type segment struct{ after, through uint64 }

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// hashes yields a hash for each word. In an unspaced script, each character and each pair of them counts as one.
func hashes(words []byte) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		emit := func(word []byte) bool { return yield(crc32.Checksum(word, castagnoli) >> (32 - hashBits)) }
		for word := range bytes.SplitSeq(words, []byte{' '}) {
			if len(word) == 0 {
				continue
			}
			if r, _ := utf8.DecodeRune(word); classOf(r, gap) != unspaced {
				if !emit(word) {
					return
				}
				continue
			}
			for before, at := 0, 0; at < len(word); {
				_, size := utf8.DecodeRune(word[at:])
				if !emit(word[at:at+size]) || !emit(word[before:at+size]) {
					return
				}
				before, at = at, at+size
			}
		}
	}
}

// pieceRef names a piece of words.
type pieceRef struct{ first, last uint64 }

// piecesIn lists a segment's pieces in the order that they were written.
func (rd *reader) piecesIn(s segment) (refs []pieceRef) {
	for k := range rd.between(key(kindPiece, s.after+1), key(kindPiece, s.through, math.MaxUint64)) {
		refs = append(refs, pieceRef{number(k, 1), number(k, 0)})
	}
	return refs
}

// words returns a piece, which is valid until the reader moves. It is empty if the piece is gone.
func (rd *reader) words(ref pieceRef) []byte {
	return rd.value(partWords.key(ref.first, ref.last))
}

// seal makes segments of the tail, as far as it fills them.
func (s *store) seal() error {
	if !s.mark.Tail.full() {
		return nil
	}
	rd, err := s.read()
	if err != nil {
		return err
	}
	defer rd.close()
	batch := s.NewBatch()
	defer batch.Close()
	if s.sieve == nil {
		s.sieve = make([]uint64, 1<<hashBits/64)
	}
	defer clear(s.sieve)
	var found []uint32
	mark, oldest := s.mark, uint64(math.MaxUint64)
	mark.Tail = tail{After: mark.Tail.After}
	for _, ref := range rd.piecesIn(segment{mark.Tail.After, mark.Checkpoint}) {
		piece := rd.words(ref)
		found = slices.AppendSeq(found[:0], hashes(piece))
		for _, hash := range found { // in a loop of its own, so that the cache misses overlap
			s.sieve[hash/64] |= 1 << (hash % 64)
		}
		oldest = min(oldest, ref.first)
		if mark.Tail.add(piece); mark.Tail.full() {
			rd.fail(writeSieve(batch, s.sieve, segment{mark.Tail.After, ref.last}, oldest))
			clear(s.sieve)
			mark.Tail, oldest = tail{After: ref.last}, math.MaxUint64
		}
	}
	if rd.err != nil {
		return rd.err
	}
	return s.commit(batch, mark)
}

// writeSieve stores each bucket as varints: where the segment starts, its oldest session, and the gaps between its hashes.
func writeSieve(batch *pebble.Batch, sieve []uint64, s segment, oldest uint64) error {
	var value []byte
	for bucket := range uint64(1 << bucketBits) {
		value = binary.AppendUvarint(binary.AppendUvarint(value[:0], s.after), oldest)
		previous := 0
		for i, word := range sieve[bucket*bucketSpan/64:][:bucketSpan/64] {
			for ; word != 0; word &= word - 1 {
				hash := 64*i + bits.TrailingZeros64(word)
				value, previous = binary.AppendUvarint(value, uint64(hash-previous)), hash
			}
		}
		if err := batch.Set(key(kindSieve, bucket, s.through), value, nil); err != nil {
			return err
		}
	}
	return nil
}

func uvarint(data *[]byte) uint64 {
	n, size := binary.Uvarint(*data)
	*data = (*data)[max(size, 1):]
	return n
}

// holds reports whether the gaps of a bucket lead to a hash.
func holds(gaps []byte, hash uint32) bool {
	for sum, want := uint64(0), uint64(hash%bucketSpan); len(gaps) > 0; {
		if sum += uvarint(&gaps); sum >= want {
			return sum == want
		}
	}
	return false
}

// maxProbes is how many of a term's hashes are looked up. More would rule out little more.
const maxProbes = 6

// sift returns the segments, oldest first, in which a session that is not after at may have a term. The tail is the last.
func (rd *reader) sift(term []byte, at uint64) (found []segment) {
	probes := slices.Compact(slices.Collect(hashes(term)))
	slices.Reverse(probes) // an id tends to end in what is rare
	for k, bucket := range rd.between(key(kindSieve, uint64(probes[0]/bucketSpan)), key(kindSieve, uint64(probes[0]/bucketSpan)+1)) {
		if after, oldest := uvarint(&bucket), uvarint(&bucket); oldest <= at && holds(bucket, probes[0]) {
			found = append(found, segment{after, number(k, 1)})
		}
	}
	for _, hash := range probes[1:min(len(probes), maxProbes)] {
		found = slices.DeleteFunc(found, func(s segment) bool {
			bucket := rd.value(key(kindSieve, uint64(hash/bucketSpan), s.through))
			uvarint(&bucket)
			uvarint(&bucket)
			return !holds(bucket, hash)
		})
	}
	var m mark
	_, err := get(rd.db, keyMark, &m)
	rd.fail(err)
	return append(found, segment{m.Tail.After, m.Checkpoint})
}

// saying returns the sessions that have the rarest term of a search. It reads segments only as far back as it is asked.
func (rd *reader) saying(s search) postings {
	var term []byte
	var unread []segment
	var found []uint64
	return func(at uint64) uint64 {
		if term == nil {
			for _, t := range s {
				if segments := rd.sift(t, at); term == nil || len(segments) < len(unread) {
					term, unread = t, segments
				}
			}
		}
		for {
			for len(found) > 0 && found[len(found)-1] > at {
				found = found[:len(found)-1]
			}
			// A session has no piece in a segment that ended before it began.
			if len(unread) == 0 || len(found) > 0 && found[len(found)-1] > unread[len(unread)-1].through {
				break
			}
			for _, ref := range rd.piecesIn(unread[len(unread)-1]) {
				if ref.first <= at && bytes.Contains(rd.words(ref), term) {
					found = append(found, ref.first)
				}
			}
			unread = unread[:len(unread)-1]
			slices.Sort(found)
		}
		if len(found) == 0 {
			return 0
		}
		return found[len(found)-1]
	}
}
