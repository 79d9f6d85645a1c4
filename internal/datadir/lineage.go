package datadir

import (
	"crypto/rand"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

const lineageFile = "lineage.json"

// lineage lets a copy of a directory find its original.
type lineage struct {
	// ID is shared by a directory and its copies.
	ID string `json:"id"`
	// Places lists where it was opened before and after it was moved or copied, oldest first.
	Places []string `json:"places"`
}

// readLineage takes a file that cannot be read for one that knows of no other place.
func readLineage(dir string) (l lineage) {
	data, _ := os.ReadFile(filepath.Join(dir, lineageFile))
	if json.Unmarshal(data, &l) != nil {
		return lineage{}
	}
	return l
}

// Place returns a directory's absolute path, with no symbolic link that could later lead elsewhere.
func Place(dir string) (string, error) {
	path, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// Same reports whether two paths lead to one file or directory.
func Same(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}

// RefuseHardLinks fails for a copy that shares its files with the original, so that writing to it would change both.
func RefuseHardLinks(dir string) error {
	for _, place := range readLineage(dir).Places {
		if !Same(dir, place) && Same(filepath.Join(dir, lineageFile), filepath.Join(place, lineageFile)) {
			return fmt.Errorf("its files are hard links to those of %s, which would change with it: make a real copy, as cp -r does", place)
		}
	}
	return nil
}

// NotePlace records where a directory is now, for the copies that will be made of it.
func NotePlace(dir string) error {
	place, err := Place(dir)
	l := readLineage(dir)
	if err != nil || slices.Contains(l.Places, place) {
		return err
	}
	if l.Places = append(l.Places, place); l.ID == "" {
		l.ID = rand.Text()
	}
	data, err := json.Marshal(&l, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	return publish(filepath.Join(dir, lineageFile), string(data), os.Rename)
}

// Original returns another directory that dir was copied from, and that has what was written at a place; or "" if none is left.
func Original(dir, writtenAt string) string {
	ours := readLineage(dir)
	since := slices.Index(ours.Places, writtenAt)
	if since < 0 || Same(dir, writtenAt) {
		return ""
	}
	for _, place := range ours.Places[since:] {
		if !Same(dir, place) && readLineage(place).ID == ours.ID {
			return place
		}
	}
	return ""
}
