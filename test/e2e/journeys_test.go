//go:build unix

package e2e

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/reel/reel/internal/testenv"
	"github.com/reel/reel/test/harness"
)

// TestJourneys runs the scripts in testdata. $SUPPORT is the support example, and these verbs are added:
//
//	reel ARGS...            runs reel, which must exit with 0
//	exits CODE reel ARGS... runs a command, which must exit with CODE
//	json PATH VALUE...      standard output is one JSON document, with each VALUE at its dotted PATH
func TestJourneys(t *testing.T) {
	t.Parallel()
	bin := t.TempDir()
	equal(t, "putting reel on PATH", os.Symlink(harness.Binary(t), filepath.Join(bin, "reel")), nil)
	testscript.Run(t, testscript.Params{
		Dir:         "testdata",
		WorkdirRoot: t.TempDir(), // its own folder stays behind if -run leaves a script out
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", bin+string(os.PathListSeparator)+env.Getenv("PATH"))
			env.Setenv("SUPPORT", filepath.Join(testenv.Root(), "examples", "support", "reel.yaml"))
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"reel":  func(ts *testscript.TestScript, _ bool, args []string) { ts.Check(ts.Exec("reel", args...)) },
			"exits": exits,
			"json":  jsonHas,
		},
	})
}

func exits(ts *testscript.TestScript, _ bool, args []string) {
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("want exit status %s, got %v", args[0], err)
	}
}

func jsonHas(ts *testscript.TestScript, _ bool, args []string) {
	for ; len(args) > 0; args = args[2:] {
		value := jsontext.Value(ts.ReadFile("stdout"))
		for step := range strings.SplitSeq(args[0], ".") {
			var err error
			value, err = member(value, step)
			ts.Check(err)
		}
		if got := strings.TrimSuffix(strings.TrimPrefix(string(value), `"`), `"`); got != args[1] {
			ts.Fatalf("%s is %s, want %s", args[0], got, args[1])
		}
	}
}

// member returns an object's member, an array's element or, for "length", an array's length.
func member(value jsontext.Value, name string) (jsontext.Value, error) {
	members := map[string]jsontext.Value{}
	var elements []jsontext.Value
	if json.Unmarshal(value, &elements) == nil && elements != nil {
		members["length"] = jsontext.Value(strconv.Itoa(len(elements)))
		for i, element := range elements {
			members[strconv.Itoa(i)] = element
		}
	} else if err := json.Unmarshal(value, &members); err != nil {
		return nil, err
	}
	if members[name] == nil {
		return nil, fmt.Errorf("there is no %q in %.200s", name, value)
	}
	return members[name], nil
}
