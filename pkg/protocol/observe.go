package protocol

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/reel/reel/internal/suggest"
	"github.com/reel/reel/pkg/events"
)

// AllEvents subscribes to every type of event.
const AllEvents events.Type = "*"

// Events carries a Batch to one worker of an observer. It is no queue group, so a batch can travel in parts.
func (a Address) Events(worker string) string { return a.to() + ".events." + worker }

// Batch is the next stretch of the log for an observer. The worker answers with a Verdict once it
// has dealt with all of it. After a refusal or no answer, its events come again.
type Batch struct {
	V int `json:"v"`
	// Lines holds each event as it is stored. They are strings, so that their hashes can still be checked.
	Lines []string `json:"lines"`
	// Damage describes what could not be read in this stretch, and so is left out.
	Damage []string `json:"damage,omitempty"`
}

// Wants reports whether the offer subscribes to a type of event.
func (o *Offer) Wants(t events.Type) bool {
	return slices.Contains(o.Subscribes, t) || slices.Contains(o.Subscribes, AllEvents)
}

var pluginType = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}\.[a-z][a-z0-9_]{0,63}$`)

// CheckSubscriptions refuses anything but core types, plugins' own such as "billing.charged", and AllEvents.
func CheckSubscriptions(wanted []events.Type) error {
	known := []string{string(AllEvents)}
	for _, t := range events.Types() {
		known = append(known, string(t))
	}
	for _, t := range wanted {
		name := string(t)
		// "turn.end" has the form of a plugin's own type, but is surely a slip.
		own := pluginType.MatchString(name) && !slices.Contains(known, strings.ReplaceAll(name, ".", "_"))
		if !own && !slices.Contains(known, name) {
			return fmt.Errorf("it subscribes to the unknown event type %.140q%s", name, suggest.Hint(name, known))
		}
	}
	return nil
}
