package audit

import (
	"errors"
	"fmt"
	"os"

	"github.com/reel/reel/internal/jsonl"
	"github.com/reel/reel/internal/logfile"
	"github.com/reel/reel/pkg/events"
)

// ReadErasures reads an auditor's list of the sessions whose erasure was asked for, with one id on each line.
func ReadErasures(path string) (map[string]bool, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, &logfile.Error{Path: path, Err: errors.Unwrap(err)}
	}
	defer file.Close()
	ids := map[string]bool{}
	for line, err := range jsonl.Lines(file) {
		if err == nil {
			err = events.CheckSessionID(string(line.Text))
		}
		if err != nil {
			return nil, &logfile.Error{Path: fmt.Sprintf("%s:%d", path, line.Number), Err: err}
		}
		ids[string(line.Text)] = true
	}
	return ids, nil
}
