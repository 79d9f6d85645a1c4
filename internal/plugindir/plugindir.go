// Package plugindir turns a folder with a manifest.json and an executable into a plugin.Factory.
// docs/plugin-directories.md is its reference.
//
// An instance is one child process, which serves all its requests as lines of JSON on standard input
// and output. The child never reaches NATS: what it asks of the runtime goes through the request that it serves.
package plugindir

import (
	"encoding/json/jsontext"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/reel/reel/internal/registry"
	"github.com/reel/reel/pkg/child"
	"github.com/reel/reel/pkg/plugin"
)

// ManifestName is the file that makes a folder a plugin.
const ManifestName = "manifest.json"

// Error is a fault in a plugin's manifest.
type Error struct {
	File string
	// Line and Key are empty where they do not apply.
	Line    int
	Key     string
	Problem string
}

func (e *Error) Error() string {
	text := e.File
	if e.Line > 0 {
		text += fmt.Sprint(":", e.Line)
	}
	if e.Key != "" {
		text += ": " + e.Key
	}
	return text + ": " + e.Problem
}

// Plugin is a folder whose manifest has been checked.
type Plugin struct {
	plugin.Factory
	source source
}

// Load reads and checks a folder's manifest. Its command is looked for at init, and so only where the plugin runs.
func Load(folder string) (*Plugin, *Error) {
	src := source{file: filepath.Join(folder, ManifestName)}
	dir, err := filepath.Abs(folder)
	if err == nil {
		src.text, err = read(src.file)
	}
	if err != nil {
		return nil, &Error{File: src.file, Problem: err.Error()}
	}
	return build(src, dir)
}

// Blame places a fault at a key of the manifest.
func (p *Plugin) Blame(key, problem string) *Error { return p.source.blame(problem, key) }

func build(src source, dir string) (*Plugin, *Error) {
	m, fault := src.parse()
	if fault != nil {
		return nil, fault
	}
	m.InWorker = m.Kind == plugin.KindHook || m.Kind == plugin.KindStrategy // another process is never pure
	program := child.Program{Command: m.Command, Dir: dir}
	factory := plugin.Factory{Manifest: m.Manifest, Dir: dir, New: func(env plugin.Env, settings jsontext.Value) (plugin.Plugin, error) {
		if err := program.Check(); err != nil {
			return nil, src.blame(err.Error(), "command")
		}
		return kinds[m.Kind](newInstance(m.Manifest, program, env, settings)), nil
	}}
	if m.Kind == plugin.KindModel {
		factory.Render = render
	}
	if fault := registry.Check(factory); fault != nil {
		return nil, src.blame(fault.Problem, fault.Key)
	}
	if fault := src.check(m); fault != nil {
		return nil, fault
	}
	return &Plugin{factory, src}, nil
}

func read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxManifest+1))
}
