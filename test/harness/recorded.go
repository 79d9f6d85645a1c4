package harness

import (
	"bytes"
	"os"
	"path/filepath"

	"github.com/reel/reel/pkg/recording"
)

// Recorded returns the lines that observers have written so far in a folder of the site, less the files' headers.
func (s *Site) Recorded(dir string) (lines []byte) {
	paths, _ := filepath.Glob(filepath.Join(s.Path(dir), "[^.]*")) // the pattern is valid
	for _, path := range paths {
		text, _ := os.ReadFile(path) // an observer may have just removed it
		for line := range bytes.Lines(text) {
			if !recording.IsHeader(line) {
				lines = append(lines, line...)
			}
		}
	}
	return lines
}
