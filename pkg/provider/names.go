package provider

import (
	"regexp"
	"strconv"
)

// plain is what every provider accepts as an id or a name.
var plain = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

// ToolName returns a called tool's name for a request's history. No tool has a name that is not plain,
// but a model can make one up, and strict servers would refuse the conversation from then on.
func ToolName(name string) string {
	if !plain.MatchString(name) {
		return "invalid_name"
	}
	return name
}

// CallIDs gives a conversation's calls ids that are plain and unique, for the formats that demand
// it. Other providers' ids can repeat from turn to turn, or hold any character.
type CallIDs struct {
	used map[string]bool
	// latest maps an id in the conversation to the one sent for its latest call.
	latest map[string]string
}

// Call returns the id to send for the next call.
func (c *CallIDs) Call(id string) string {
	if c.used == nil {
		c.used, c.latest = map[string]bool{}, map[string]string{}
	}
	sent := id
	for n := len(c.used); c.used[sent] || !plain.MatchString(sent); n++ {
		sent = "call_" + strconv.Itoa(n)
	}
	c.used[sent], c.latest[id] = true, sent
	return sent
}

// Result returns the id to send for a result.
func (c *CallIDs) Result(id string) string { return c.latest[id] }
