package rolling

import (
	"slices"
	"strings"
	"testing"
)

func TestAFileThatAnEditorSavedHasTheSameLines(t *testing.T) {
	const saved = bom + "{\"a\":1}\r\n\r\n{\"b\":2}\r\n"
	var got []string
	for line, err := range Lines(strings.NewReader(saved)) {
		if err != nil || !strings.HasPrefix(saved[line.Offset:], string(line.Text)) {
			t.Fatalf("got %+v, %v", line, err)
		}
		got = append(got, string(line.Text))
	}
	if !slices.Equal(got, []string{`{"a":1}`, `{"b":2}`}) {
		t.Errorf("got %q", got)
	}
}
