package recorder

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"github.com/reel/reel/pkg/protocol"
)

// The indexes only narrow a query down. Each session that they name is still checked against its row.

// facet is something that sessions are looked up by.
type facet struct{ name, value string }

var (
	facetUnknown = facet{"unknown", "yes"}
	facetFailure = facet{"failure", "yes"}
	facetUnread  = facet{"unread", "yes"} // not even its first event could be read
	facetLoose   = facet{"loose", "yes"}  // its usage is in no rollup
)

// digest keeps keys short, and users' names out of them.
func digest(text []byte) uint64 {
	sum := sha256.Sum256(text)
	return binary.BigEndian.Uint64(sum[:])
}

func (f facet) number() uint64 { return digest([]byte(f.name + " " + f.value)) }

func (row *row) facets() []facet {
	s := &row.Summary
	facets := facetsOf(&protocol.Filter{User: s.User, Status: s.Status, Parent: s.Parent, ForkOf: s.ForkOf, Unknown: len(s.Unknown) > 0})
	add := func(name string, values []string) {
		for _, value := range values {
			facets = append(facets, facet{name, value})
		}
	}
	add("agent", s.Agents)
	add("model", s.Models)
	add("tool", s.Tools)
	if row.Failed {
		facets = append(facets, facetFailure)
	}
	if s.Events == 0 && s.Damage != "" {
		facets = append(facets, facetUnread)
	}
	if row.loose() {
		facets = append(facets, facetLoose)
	}
	return facets
}

// facetsOf returns the facets that a filter demands.
func facetsOf(f *protocol.Filter) []facet {
	facets := []facet{
		{"user", f.User}, {"parent", f.Parent}, {"fork of", f.ForkOf}, {"status", string(f.Status)},
		{"tool", f.Tool}, {"agent", f.Agent}, {"model", f.Model},
	}
	if f.Unknown {
		facets = append(facets, facetUnknown)
	}
	return slices.DeleteFunc(facets, func(f facet) bool { return f.value == "" })
}

// quarter is the unit of time in the indexes. Every time zone's day begins with one.
const quarter = 15 * time.Minute

// quarterOf returns a number that sorts as the time's quarter does, before 1970 too.
func quarterOf(t time.Time) uint64 { return uint64(t.Truncate(quarter).Unix()) ^ 1<<63 }

// writeIndexes brings the indexes from the row as it was loaded to the row as it is.
func (row *row) writeIndexes(batch *pebble.Batch) (err error) {
	facets := row.facets()
	for _, f := range row.was.facets {
		if !slices.Contains(facets, f) {
			err = errors.Join(err, batch.Delete(key(kindFacet, f.number(), row.First), nil))
		}
	}
	for _, f := range facets {
		if !slices.Contains(row.was.facets, f) {
			err = errors.Join(err, batch.Set(key(kindFacet, f.number(), row.First), nil, nil))
		}
	}
	for _, q := range row.quarters {
		err = errors.Join(err, batch.Set(key(kindActive, q, row.First), nil, nil))
	}
	return err
}

// postings is a set of sessions. It returns the latest that is not after at, or 0. at never rises between calls.
type postings func(at uint64) uint64

// narrow returns sets that each hold every session that passes the reader's filter.
func (rd *reader) narrow() (sets []postings) {
	if rd.filter.Prefix != "" {
		sets = append(sets, rd.startingWith(rd.filter.Prefix))
	}
	for _, f := range rd.demands {
		sets = append(sets, rd.having(f))
	}
	if !rd.filter.Since.IsZero() {
		sets = append(sets, rd.activeSince(rd.filter.Since))
	}
	if len(rd.search) > 0 {
		sets = append(sets, rd.saying(rd.search))
	}
	return sets
}

func (rd *reader) having(f facet) postings { return rd.under(kindFacet, f.number()) }

// maxPrefixed is the most ids that a page lists for a prefix. With more, that would cost more than to check each row.
const maxPrefixed = 100_000

// startingWith returns the sessions whose id has a prefix, or all if those are too many.
func (rd *reader) startingWith(prefix string) postings {
	found := []uint64{0} // stands for the end
	for _, value := range rd.between(keyFirst(prefix), keyFirst(prefix+"\xff")) {
		if len(found) > maxPrefixed {
			return rd.under(kindRow)
		}
		first, err := strconv.ParseUint(string(value), 10, 64)
		rd.fail(err)
		found = append(found, first)
	}
	slices.Sort(found)
	return func(at uint64) uint64 {
		after, _ := slices.BinarySearch(found, at+1)
		return found[after-1]
	}
}

// under returns the sessions that end the keys with a prefix.
func (rd *reader) under(kind byte, prefix ...uint64) postings {
	low := key(kind, append(prefix, 0)...)
	return func(at uint64) uint64 {
		high := key(kind, append(prefix, at+1)...)
		if rd.iter.SetBounds(low, high); rd.iter.SeekLT(high) {
			return number(rd.iter.Key(), len(prefix))
		}
		rd.fail(rd.iter.Error())
		return 0
	}
}

func (rd *reader) activeSince(t time.Time) postings {
	var quarters []postings
	for from, end := key(kindActive, quarterOf(t)), key(kindActive, math.MaxUint64); ; {
		if rd.iter.SetBounds(from, end); !rd.iter.SeekGE(from) {
			rd.fail(rd.iter.Error())
			return union(quarters...)
		}
		q := number(rd.iter.Key(), 0)
		quarters, from = append(quarters, rd.under(kindActive, q)), key(kindActive, q+1)
	}
}

// union asks each set once at first, and then only when it is that set's turn.
func union(sets ...postings) postings {
	type head struct {
		session uint64
		set     postings
	}
	order := func(a, b head) int { return cmp.Compare(a.session, b.session) }
	var heads []head
	return func(at uint64) uint64 {
		if heads == nil {
			heads = append(heads, head{}) // stands for the end
			for _, set := range sets {
				heads = append(heads, head{set(at), set})
			}
			slices.SortFunc(heads, order)
		}
		for last := len(heads) - 1; heads[last].session > at; {
			moved := head{heads[last].set(at), heads[last].set}
			i, _ := slices.BinarySearchFunc(heads[:last], moved, order)
			heads = slices.Insert(heads[:last], i, moved)
		}
		return heads[len(heads)-1].session
	}
}
