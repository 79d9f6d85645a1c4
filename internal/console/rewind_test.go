package console

import (
	"strings"
	"testing"

	"github.com/reel/reel/pkg/events"
)

func TestChangesNameWhatDiffersBetweenRequests(t *testing.T) {
	user := func(text string) events.Message { return events.Message{Role: events.RoleUser, Content: text} }
	before := &sight{request: &events.ModelRequest{Model: "small"},
		System: "Be kind.\nBe brief.\nBe right.", Tools: []events.ToolSpec{{Name: "kept"}, {Name: "dropped"}},
		Messages: []events.Message{user("one"), user("two"), user("three")}}
	now := &sight{request: &events.ModelRequest{Model: "large"},
		System: "Be kind.\nBe thorough.\nBe right.", Tools: []events.ToolSpec{{Name: "kept"}, {Name: "added"}},
		Messages: []events.Message{user("summary"), user("three"), user("four")}}
	c := compareSights(before, now)
	var got []string
	for _, change := range c.changes {
		got = append(got, strings.Join(strings.Fields(change.what+" - "+change.before+" + "+change.after), " "))
	}
	want := `The model - small + large
The system prompt - Be brief. + Be thorough.
The tool dropped - dropped: +
The tool added - + added:
Earlier messages, by compaction - user (3 bytes): one user (3 bytes): two + user (7 bytes): summary`
	if got := strings.Join(got, "\n"); got != want || c.firstNew != 2 {
		t.Errorf("the messages from %d are new, after\n%s", c.firstNew, got)
	}
}
