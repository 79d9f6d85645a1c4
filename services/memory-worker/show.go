package memoryworker

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"strings"
	"time"

	"github.com/reel/reel/pkg/plugin"
)

// The scopes of an entry, as the model knows them.
const (
	scopeUser    = "user"
	scopeSession = "session"
)

// line returns an entry as the model sees it. JSON keeps its text from passing for anything around it.
func line(entry *plugin.Entry) string {
	shown := struct {
		Key     string    `json:"key"`
		Text    string    `json:"text"`
		Scope   string    `json:"scope"`
		SavedAt time.Time `json:"saved_at,omitzero"`
	}{entry.Key, entry.Text, scopeUser, entry.SavedAt.UTC()}
	if entry.User == "" {
		shown.Scope = scopeSession
	}
	data, _ := json.Marshal(shown, jsontext.AllowInvalidUTF8(true)) // strings and a time always encode
	return string(data)
}

func lines(entries []plugin.Entry) string {
	shown := make([]string, len(entries))
	for i := range entries {
		shown[i] = line(&entries[i])
	}
	return strings.Join(shown, "\n")
}
