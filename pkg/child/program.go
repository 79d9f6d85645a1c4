// Package child runs other programs on behalf of plugins.
//
// A child gets a minimal environment plus what its config names, so reel's keys stay with reel.
// It leads a process group of its own, which is ended as a whole; on Linux the group also dies with reel.
// On Windows only the child itself is ended.
package child

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reel/reel/pkg/plugin"
)

// inherited names the variables that programs need to run at all, and that hold no secret.
var inherited = []string{
	"PATH", "HOME", "USER", "LOGNAME", "TMPDIR", "TZ", "LANG", "LC_ALL", "LC_CTYPE", "SSL_CERT_FILE", "SSL_CERT_DIR",
	// Windows
	"PATHEXT", "COMSPEC", "SYSTEMROOT", "SYSTEMDRIVE", "TEMP", "TMP", "USERPROFILE", "APPDATA", "LOCALAPPDATA",
}

// Program is what to run, as a plugin's "command", "dir" and "env" settings give it.
type Program struct {
	// Command is the program and its arguments. No shell reads it.
	Command []string
	// Dir is the absolute working directory. A relative path to the program starts there.
	Dir string
	// Env is added to the minimal environment. Its PATH, if any, is where the program is looked for.
	Env map[string]string
}

// NewProgram checks a plugin's settings, of which dir is relative to base and may be empty.
// The program need not exist yet, since a config may be checked on another machine.
func NewProgram(base string, command []string, dir string, env map[string]string) (Program, error) {
	if len(command) == 0 || command[0] == "" {
		return Program{}, &plugin.SettingError{Key: "command", Problem: "name a program and its arguments, such as [python3, tool.py]"}
	}
	for name := range env {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			return Program{}, &plugin.SettingError{Key: "env", Problem: fmt.Sprintf("%q cannot be a variable's name", name)}
		}
	}
	return Program{Command: command, Dir: from(base, dir), Env: env}, nil
}

// Check makes sure that the program exists and may be run, without running it.
func (p Program) Check() error {
	path, err := p.find()
	if err == nil {
		_, err = exec.LookPath(path)
	}
	return err
}

// command prepares one run, with extra "NAME=value" variables.
func (p Program) command(extra []string) (*exec.Cmd, error) {
	// The system would blame a missing directory on the program.
	if _, err := os.Stat(p.Dir); err != nil {
		return nil, fmt.Errorf("working directory: %w", err)
	}
	path, err := p.find()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(path, p.Command[1:]...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = p.Dir, append(p.environment(), extra...), attributes()
	return cmd, nil
}

func (p Program) find() (string, error) {
	name := p.Command[0]
	if filepath.Base(name) != name {
		return from(p.Dir, name), nil
	}
	search, own := p.Env["PATH"]
	if !own {
		return exec.LookPath(name)
	}
	for _, dir := range filepath.SplitList(search) {
		if path, err := exec.LookPath(filepath.Join(from(p.Dir, dir), name)); err == nil {
			return path, nil
		}
	}
	return "", &exec.Error{Name: name, Err: exec.ErrNotFound}
}

// environment is never nil, which would mean everything. Of two equal names the later wins.
func (p Program) environment() []string {
	env := []string{"PWD=" + p.Dir}
	for _, name := range inherited {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.Env)) {
		env = append(env, name+"="+p.Env[name])
	}
	return env
}

func from(base, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(base, path)
}
