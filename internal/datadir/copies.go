package datadir

import (
	"os"
	"path/filepath"
	"strings"
)

// markFile holds a random text that a directory shares only with its copies.
const markFile = "archives.mark"

// Mark lets later copies of a directory know it, and returns the path that they will know it by.
func Mark(dir string) (string, error) {
	if _, err := Secret(dir, markFile); err != nil {
		return "", err
	}
	return filepath.Abs(dir)
}

// IsCopyOf reports whether dir was copied from a marked directory that is still in its place.
func IsCopyOf(dir, original string) bool {
	ours, mark := markOf(dir)
	theirs, originalMark := markOf(original)
	return mark != "" && mark == originalMark && !os.SameFile(ours, theirs)
}

// markOf describes the directory and not its file, which a copy made of hard links would share.
func markOf(dir string) (os.FileInfo, string) {
	info, _ := os.Stat(dir)
	mark, _ := os.ReadFile(filepath.Join(dir, markFile))
	if info == nil {
		return nil, ""
	}
	return info, strings.TrimSpace(string(mark))
}
