package api

import (
	"encoding/binary"
	"maps"
	"slices"
	"time"

	"github.com/reel/reel/pkg/protocol"
)

// UsageRows sums rows by group. The recorder does so for a page, and its client across pages.
type UsageRows map[string]protocol.UsageRow

// Add adds a row to its group.
func (rows UsageRows) Add(row protocol.UsageRow) {
	var key []byte
	for _, d := range slices.Sorted(maps.Keys(row.Group)) {
		key = append(binary.AppendUvarint(key, uint64(len(row.Group[d]))), row.Group[d]...)
	}
	row.Add(rows[string(key)].Tally)
	rows[string(key)] = row
}

// Clusters merges failures by cause.
type Clusters map[protocol.Cause]protocol.Cluster

// Add merges in the failures of other sessions.
func (clusters Clusters) Add(other protocol.Cluster) {
	cluster := clusters[other.Cause]
	cluster.Add(other)
	clusters[other.Cause] = cluster
}

// FailureDays counts failures by their date, and then by what failed.
type FailureDays map[string]map[protocol.Failed]int

// Add counts n more.
func (days FailureDays) Add(day string, kind protocol.Failed, n int) {
	if days[day] == nil {
		days[day] = map[protocol.Failed]int{}
	}
	days[day][kind] += n
}

// Zone is a time zone as its offsets from UTC, the latest first. A name would not do: the local zone has none.
type Zone []Offset

// Offset is the seconds east of UTC from a time on.
type Offset struct {
	From    time.Time `json:"from"`
	Seconds int       `json:"seconds"`
}

// ZoneOf returns the zone of a time, from then back to 2020.
func ZoneOf(t time.Time) (zone Zone) {
	for {
		_, seconds := t.Zone()
		from, _ := t.ZoneBounds()
		if from.Year() < 2020 {
			return append(zone, Offset{Seconds: seconds})
		}
		zone, t = append(zone, Offset{from.UTC(), seconds}), from.Add(-time.Second)
	}
}

// Day returns the date that a time has in the zone.
func (z Zone) Day(t time.Time) string {
	for _, offset := range z {
		if !t.Before(offset.From) {
			t = t.Add(time.Duration(offset.Seconds) * time.Second)
			break
		}
	}
	return t.UTC().Format(time.DateOnly)
}
