package config

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/reel/reel/internal/plugindir"
	"github.com/reel/reel/internal/registry"
	"github.com/reel/reel/pkg/plugin"
)

// Factories returns reg with the plugin directories that the files bring. It does not check the files' entries.
func Factories(paths []string, reg *registry.Registry) (*registry.Registry, error) {
	r, err := readAll(paths)
	if err != nil {
		return nil, err
	}
	return r.factories(reg)
}

// addPluginDirs notes the folders of plugins that a file brings: "plugins" beside it, and those that it names.
func (r *reader) addPluginDirs(root *node, named []string) error {
	if root.file == "" {
		return nil
	}
	beside := filepath.Dir(root.file)
	if dir := filepath.Join(beside, "plugins"); isFolder(dir) {
		r.pluginDirs = append(r.pluginDirs, dir)
	}
	for i, dir := range named {
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(beside, dir)
		}
		from := root.get("plugin_dirs").children[i]
		switch {
		case !isFolder(dir):
			return from.errorf("plugin_dirs", "there is no folder %s", dir)
		case holdsManifest(dir):
			return from.errorf("plugin_dirs", "%s is itself a plugin: name the folder that holds it", dir)
		}
		r.pluginDirs = append(r.pluginDirs, dir)
	}
	return nil
}

// factories loads each plugin in the folders, once however many paths lead to it.
func (r *reader) factories(reg *registry.Registry) (*registry.Registry, error) {
	var found []plugin.Factory
	var problems faults
	seen, folders := map[string]bool{}, map[string]string{}
	for _, dir := range r.pluginDirs {
		entries, err := os.ReadDir(dir)
		if err != nil {
			problems.add(position{file: dir}, "", "cannot look for plugins: %v", err)
		}
		for _, entry := range entries {
			folder := filepath.Join(dir, entry.Name())
			if strings.HasPrefix(entry.Name(), ".") || !holdsManifest(folder) || seen[realPath(folder)] {
				continue
			}
			seen[realPath(folder)] = true
			if p, fault := loadPlugin(folder, reg, folders); fault != nil {
				problems.add(position{fault.File, fault.Line}, fault.Key, "%s", fault.Problem)
			} else {
				found, folders[p.Manifest.Name] = append(found, p.Factory), folder
			}
		}
	}
	if err := problems.err(); err != nil {
		return nil, err
	}
	return reg.With(found...)
}

// loadPlugin refuses a name that reg has, or that is already in one of the folders.
func loadPlugin(folder string, reg *registry.Registry, folders map[string]string) (*plugindir.Plugin, *plugindir.Error) {
	p, fault := plugindir.Load(folder)
	if fault != nil {
		return nil, fault
	}
	if _, taken := reg.Lookup(p.Manifest.Name); taken {
		return nil, p.Blame("name", "a plugin in this binary already has the name "+p.Manifest.Name)
	}
	if other, taken := folders[p.Manifest.Name]; taken {
		return nil, p.Blame("name", "the plugin in "+other+" already has the name "+p.Manifest.Name)
	}
	return p, nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// holdsManifest is also true of a folder that cannot be read, so that loading it says why.
func holdsManifest(folder string) bool {
	_, err := os.Lstat(filepath.Join(folder, plugindir.ManifestName))
	return isFolder(folder) && !errors.Is(err, fs.ErrNotExist)
}
