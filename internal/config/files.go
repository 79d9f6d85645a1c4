package config

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// reader reads files and their includes into layers, of which later ones win.
type reader struct {
	lookup func(string) (string, bool)
	room   int
	layers []*node
	files  []string
	// pluginDirs lists the folders whose subfolders may be plugins.
	pluginDirs []string
	// open is the chain of includes that is being read, and seen is every file met so far.
	open []openFile
	seen map[string]bool
}

// openFile is a file by the name that reached it, and by the one that all its names share.
type openFile struct{ path, real string }

// read adds a file after its includes. from is the include that names it, or nil.
func (r *reader) read(path string, from *node) error {
	file := openFile{path, realPath(path)}
	if i := slices.IndexFunc(r.open, func(f openFile) bool { return f.real == file.real }); i >= 0 {
		var cycle strings.Builder
		for _, f := range r.open[i:] {
			cycle.WriteString(f.path + " -> ")
		}
		return from.errorf("include", "the includes form a cycle: %s%s", cycle.String(), path)
	}
	// Merging a shared file again would undo what its first includer changed.
	if from != nil && r.seen[file.real] {
		return nil
	}
	r.seen[file.real] = true
	r.open = append(r.open, file)
	defer func() { r.open = r.open[:len(r.open)-1] }()

	data, err := readAtMost(path, r.room+1)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	switch {
	case err != nil && from != nil:
		return from.errorf("include", "cannot read %s: %v", path, err)
	case err != nil:
		return position{file: path}.errorf("", "cannot read the config: %v", err)
	}
	return r.add(path, data)
}

// add parses a file's text and adds it after its includes.
func (r *reader) add(path string, data []byte) error {
	if r.room -= len(data); r.room < 0 {
		return &Error{File: path, Problem: tooLarge}
	}
	root, err := parseYAML(path, data, &r.room)
	if err != nil {
		return err
	}
	if !root.isNull() {
		// Keys that start with "x-" are a home for anchors.
		root = root.filter(func(key string) bool { return !strings.HasPrefix(key, "x-") })
		if err := r.include(root); err != nil {
			return err
		}
		r.layers = append(r.layers, root.filter(func(key string) bool { return key != "include" }))
	}
	r.files = append(r.files, path)
	return nil
}

// include checks a file's top level, and reads the files that it includes.
func (r *reader) include(root *node) error {
	var keys fileKeys
	c := converter{lookup: r.lookup}
	if !c.decode(outline(root), "", shapes().file, &keys) {
		return c.err()
	}
	if err := r.addPluginDirs(root, keys.PluginDirs); err != nil {
		return err
	}
	for i, pattern := range keys.Include {
		from := root.get("include").children[i]
		paths, err := matches(root.file, pattern)
		if err != nil {
			return from.errorf("include", "%q: %v", pattern, err)
		}
		for _, path := range paths {
			if err := r.read(path, from); err != nil {
				return err
			}
		}
	}
	return nil
}

// outline returns a file's top level without the entries, which are checked once they are merged.
func outline(root *node) *node {
	children := slices.Clone(root.children)
	for i, child := range children {
		if child.kind == mapNode {
			children[i] = child.with(nil)
		}
	}
	return root.with(children)
}

var globEscaper = strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]")

// matches lists, in order, the files that an include in file names. As in a shell, a glob skips
// hidden files, such as an editor's. It also skips the including file.
func matches(file, pattern string) ([]string, error) {
	dir := filepath.Dir(file)
	if filepath.IsAbs(pattern) {
		dir = ""
	}
	if !strings.ContainsAny(pattern, "*?[") {
		return []string{filepath.Join(dir, pattern)}, nil
	}
	paths, err := filepath.Glob(filepath.Join(globEscaper.Replace(dir), pattern))
	hidden := func(path string) bool { return strings.HasPrefix(filepath.Base(path), ".") }
	self := realPath(file)
	return slices.DeleteFunc(paths, func(path string) bool {
		return hidden(path) && !hidden(pattern) || realPath(path) == self
	}), err
}

// realPath is the same for every path to a file. For one that cannot be reached, reading says why.
func realPath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

func readAtMost(path string, limit int) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, int64(limit)))
}
