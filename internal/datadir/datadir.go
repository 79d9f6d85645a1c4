// Package datadir prepares the data directory and keeps its small private files.
package datadir

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Prepare creates the directory if need be, readable by its owner alone and ignored by git.
func Prepare(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	_, err := keep(filepath.Join(dir, ".gitignore"), "*")
	return err
}

// Secret returns the random token in the named file, which the first caller creates.
func Secret(dir, name string) (string, error) {
	if err := Prepare(dir); err != nil {
		return "", err
	}
	path := filepath.Join(dir, name)
	token, err := keep(path, rand.Text())
	if err == nil && token == "" {
		err = fmt.Errorf("%s is empty: delete it, and a new token is made", path)
	}
	return token, err
}

// keep returns a file's text, after creating it with initial if it is absent.
// Linking a finished file into place means that racing processes agree, and none reads half of it.
func keep(path, initial string) (string, error) {
	text, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return strings.TrimSpace(string(text)), err
	}
	if err = publish(path, initial, os.Link); errors.Is(err, fs.ErrExist) {
		return keep(path, initial)
	}
	return initial, err
}

// publish writes a line to a draft, and has place put that at a path.
func publish(path, line string, place func(draft, path string) error) error {
	draft, err := os.CreateTemp(filepath.Dir(path), ".draft")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.WriteString(line + "\n")
	if err = errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return place(draft.Name(), path)
}
