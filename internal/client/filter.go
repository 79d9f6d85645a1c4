package client

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// Filters describes each filter by its name, as a flag and as a query parameter.
var Filters = []struct{ Name, Usage string }{
	{"agent", "sessions in which this agent had a part"},
	{"user", "sessions of this user"},
	{"tool", "sessions that called this tool"},
	{"model", "sessions that asked this model, by its plugin's name or the provider's"},
	{"status", "running, waiting, completed, failed, cancelled or erased; or unknown, for a call whose outcome is unsettled"},
	{"since", "sessions active since a time (2027-01-31, RFC 3339) or within a span (90m, 7d)"},
	{"text", "sessions with all of these words in their messages, replies, arguments or results"},
	{"prefix", "sessions whose id starts with this"},
	{"parent", "the child sessions of this session"},
	{"fork_of", "the forks of this session"},
}

// Statuses lists the values of the filter "status".
var Statuses = []string{"running", "waiting", "completed", "failed", "cancelled", "erased", "unknown"}

// maxText is the longest text to search for, in bytes.
const maxText = 1000

// ParseFilter builds a filter from the text of each of Filters.
func ParseFilter(text func(name string) string) (filter protocol.Filter, err error) {
	filter = protocol.Filter{
		Agent: text("agent"), User: text("user"), Tool: text("tool"), Model: text("model"), Text: text("text"),
		Prefix: text("prefix"), Parent: text("parent"), ForkOf: text("fork_of"),
	}
	for _, f := range Filters {
		if err := checkText("the filter "+f.Name, text(f.Name)); err != nil {
			return filter, err
		}
	}
	if len(filter.Text) > maxText {
		return filter, protocol.Errorf(protocol.CodeInvalid, "the text to search for is longer than %d bytes", maxText)
	}
	switch status := text("status"); {
	case status == "unknown":
		filter.Unknown = true
	case status == "" || slices.Contains(Statuses, status):
		filter.Status = events.Status(status)
	default:
		return filter, protocol.Errorf(protocol.CodeInvalid, "status %.40q is not one of %s", status, strings.Join(Statuses, ", "))
	}
	if since := text("since"); since != "" {
		filter.Since, err = parseSince(since)
	}
	return filter, err
}

// ParseSpan reads a length of time such as 90m or 30d.
func ParseSpan(text string) (_ time.Duration, ok bool) {
	if number, inDays := strings.CutSuffix(text, "d"); inDays {
		days, err := strconv.ParseUint(number, 10, 16)
		return time.Duration(days) * 24 * time.Hour, err == nil
	}
	span, err := time.ParseDuration(text)
	return span, err == nil && span >= 0
}

func parseSince(text string) (time.Time, error) {
	if span, ok := ParseSpan(text); ok {
		return time.Now().Add(-span), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if at, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			return at, nil
		}
	}
	return time.Time{}, protocol.Errorf(protocol.CodeInvalid, "since %.40q is not a date (2027-01-31), an RFC 3339 time or a span (90m, 7d)", text)
}
