package child_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/reel/reel/pkg/child"
)

func TestMain(m *testing.M) {
	if os.Getenv("CHILD_TEST_PARENT") != "" {
		// Stand in for reel: start a child and a grandchild that are outside our group, then wait to be killed.
		if process, err := shell("/", "read _; sleep 60 & echo $!; wait").Start(os.Stdout, io.Discard); err == nil {
			process.Stdin.Close()
			_ = process.Wait()
		}
		return
	}
	m.Run()
}

func shell(dir, script string) child.Program {
	return child.Program{Command: []string{"sh", "-c", script}, Dir: dir}
}

func output(t *testing.T, program child.Program, env ...string) string {
	t.Helper()
	var stdout strings.Builder
	process, err := program.Start(&stdout, io.Discard, env...)
	if err == nil {
		err = process.Wait()
	}
	if err != nil {
		t.Fatal(err)
	}
	return stdout.String()
}

// startForPID starts a program that prints one process id.
func startForPID(t *testing.T, program child.Program) (*child.Process, int) {
	t.Helper()
	r, w := io.Pipe()
	process, err := program.Start(w, io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	var pid int
	if _, err := fmt.Fscanln(bufio.NewReader(r), &pid); err != nil {
		t.Fatal(err)
	}
	return process, pid
}

func running(pid int) bool {
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

func awaitDeath(t *testing.T, pid int) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); running(pid); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("process %d is still running", pid)
		}
	}
}

func TestEnvironmentIsMinimal(t *testing.T) {
	t.Setenv("SOME_API_KEY", "secret")
	t.Setenv("LANG", "C")
	t.Setenv("TZ", "UTC")
	program := shell("/", `echo "$SOME_API_KEY,$LANG,$TZ,$EXTRA"`)
	program.Env = map[string]string{"TZ": "CET"}
	if got := output(t, program, "EXTRA=1"); got != ",C,CET,1\n" {
		t.Errorf("got %q", got)
	}
}

func TestFindsProgramFromItsDirectory(t *testing.T) {
	base := t.TempDir()
	if err := os.Mkdir(filepath.Join(base, "bin"), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink("/bin/sh", filepath.Join(base, "bin", "sh-here")); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		name, dir string
		env       map[string]string
	}{{"bin/sh-here", "", nil}, {"./sh-here", "bin", nil}, {"sh-here", "", map[string]string{"PATH": "/nowhere:bin"}}} {
		program, err := child.NewProgram(base, []string{c.name, "-c", "pwd"}, c.dir, c.env)
		if err != nil {
			t.Fatal(err)
		}
		if got, want := output(t, program), filepath.Join(base, c.dir)+"\n"; got != want {
			t.Errorf("%s ran in %q, want %q", c.name, got, want)
		}
	}
}

func TestMissingDirectoryIsNamed(t *testing.T) {
	_, err := shell(filepath.Join(t.TempDir(), "gone"), "true").Start(io.Discard, io.Discard)
	if err == nil || !strings.Contains(err.Error(), "working directory") {
		t.Errorf("got %v", err)
	}
}

func TestWholeGroupEnds(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		script string
		end    func(*child.Process)
	}{
		"terminate, though SIGTERM is ignored": {`trap "" TERM; sleep 60 & echo $!; wait`, (*child.Process).Terminate},
		"stop, though the leader exits first":  {`sleep 60 >/dev/null 2>&1 & echo $!; cat`, func(p *child.Process) { p.Stop(context.Background()) }},
		"exit, with the pipes still held":      {`sleep 60 & echo $!`, func(p *child.Process) { <-p.Done() }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			process, grandchild := startForPID(t, shell("/", c.script))
			c.end(process)
			awaitDeath(t, grandchild)
		})
	}
}

func TestNoHangOnDescendantOutsideTheGroup(t *testing.T) {
	t.Parallel()
	process, pid := startForPID(t, shell("/", `setsid sh -c 'echo $$; exec sleep 60' & read _`))
	process.Stdin.Close()
	<-process.Done()
	if !running(pid) {
		t.Fatal("waited for the descendant to end")
	}
	if escaped, err := os.FindProcess(pid); err == nil {
		_ = escaped.Kill()
	}
}

func TestWholeGroupDiesWithItsParent(t *testing.T) {
	t.Parallel()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	parent, pid := startForPID(t, child.Program{Command: []string{self}, Dir: "/", Env: map[string]string{"CHILD_TEST_PARENT": "1"}})
	parent.Terminate()
	awaitDeath(t, pid)
}

func TestABackgroundJobOutlivesItsProgram(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	output(t, shell(dir, `mkfifo go; (read _ <go; touch alive) >/dev/null 2>&1 &`))
	// Opening the pipe waits for the job, so the shell that does it gives up if the job was killed.
	output(t, shell(dir, `timeout 60 sh -c 'echo >go; until [ -e alive ]; do sleep 0.01; done'`))
}

func TestTailKeepsWholeWordsOfTheEnd(t *testing.T) {
	var tail child.Tail
	fmt.Fprint(&tail, strings.Repeat("secret", 1000), " the \xffend\n")
	if got := tail.After("failed"); got != "failed\n... the \uFFFDend" {
		t.Errorf("got %q", got)
	}
}
