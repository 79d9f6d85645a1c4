//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/creack/pty"

	"github.com/reel/reel/internal/testenv"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/test/harness"
)

// screen is a command on a pseudo-terminal.
type screen struct {
	t    *testing.T
	cmd  *exec.Cmd
	keys *os.File
	over chan struct{}

	mu    sync.Mutex
	shown string
	// seen is how much of it see has gone past.
	seen int
}

func onScreen(t *testing.T, site *harness.Site, args ...string) *screen {
	s := &screen{t: t, cmd: exec.CommandContext(t.Context(), harness.Binary(t), args...), over: make(chan struct{})}
	s.cmd.Dir, s.cmd.Env = site.Dir, site.Env
	var err error
	if s.keys, err = pty.StartWithSize(s.cmd, &pty.Winsize{Cols: 100, Rows: 30}); err != nil {
		t.Fatal(err)
	}
	go func() {
		defer close(s.over)
		for buffer := make([]byte, 4096); err == nil; {
			var n int
			n, err = s.keys.Read(buffer)
			s.mu.Lock()
			s.shown += string(buffer[:n])
			s.mu.Unlock()
		}
		_ = s.cmd.Wait()
		_ = s.keys.Close()
	}()
	t.Cleanup(func() {
		if <-s.over; t.Failed() {
			t.Logf("the screen got %q", s.shown)
		}
	})
	return s
}

// see waits for each text in turn, and then presses keys.
func (s *screen) see(keys string, texts ...string) {
	s.t.Helper()
	for _, text := range texts {
		harness.Eventually(s.t, "the screen shows "+text, func() bool {
			s.mu.Lock()
			defer s.mu.Unlock()
			before, _, found := strings.Cut(s.shown[s.seen:], text)
			if found {
				s.seen += len(before) + len(text)
			}
			return found
		})
	}
	if _, err := s.keys.WriteString(keys); err != nil {
		s.t.Fatal(err)
	}
}

// end returns all that the command wrote.
func (s *screen) end(code int) string {
	s.t.Helper()
	<-s.over
	equal(s.t, "the exit code", s.cmd.ProcessState.ExitCode(), code)
	return s.shown
}

func TestAChatOutlivesCtrlCAndAsksInPlace(t *testing.T) {
	const prompt = "\x1b[?2004h"
	gate, pay := harness.NewGate(t), harness.NewTool(t, "pay", harness.Returns("paid"))
	model := hesitant(t, gate)
	site := newSite(t, model, pay)
	site.Write("reel.yaml", harness.Config(model, pay)+"    approve: [pay]\n")
	s := onScreen(t, site, "run", "--session", "s")
	s.see("hold\r", prompt)
	gate.Await(1)
	s.see("\x03")
	s.see("call pay {}\r", "the turn was cancelled", prompt)
	s.see("no, too dear\r", "Run it?")
	s.see("\x1b[A\r", "too dear", prompt)
	s.see("y\r", "Run it?")
	s.see("\x04", "paid", prompt)
	s.end(0)
	equal(t, "calls of the tool", pay.Count(), 1)

	s = onScreen(t, site, "run", "--session", "s")
	s.see("\x1b[A\x1b[A\x1b[A it\r", "It has 3 messages", prompt)
	s.see("/exit\r", "you said: hold it", prompt)
	s.end(0)
}

func TestWhatIsTypedAheadAnswersNoQuestion(t *testing.T) {
	for term, prompt := range map[string]string{"xterm": "\x1b[?2004h", "dumb": "> "} {
		t.Run(term, func(t *testing.T) {
			gate, pay := harness.NewGate(t), harness.NewTool(t, "pay", harness.Returns("paid"))
			model := harness.NewProvider(t, func(r *harness.Request) harness.Reply {
				gate.Pass(r.Context)
				return harness.Obey(r)
			})
			site := newSite(t, model, pay)
			site.Env = append(site.Env, "TERM="+term)
			site.Write("reel.yaml", harness.Config(model, pay)+"    approve: [pay]\n")
			s := onScreen(t, site, "run", "--session", "s")
			s.see("/hlep\r", prompt)
			s.see("call pay {}\ry\r", "That was not sent", prompt)
			gate.Await(1)
			s.see("y\runfinished")
			gate.Open()
			s.see("yes but only half\r", "was dropped", "Run it?")
			s.see("later\r", "must stand alone", "Run it?")
			shown := s.end(3)
			equal(t, "calls of the tool", pay.Count(), 0)
			equal(t, "keys echoed during the turn", term != "dumb" && strings.Contains(shown, "unfinished"), false)
		})
	}
}

func TestAPasteDuringAReplyWaitsWholeAndOnlyCtrlCSignals(t *testing.T) {
	const prompt = "\x1b[?2004h"
	gate := harness.NewGate(t)
	site := newSite(t, hesitant(t, gate))
	s := onScreen(t, site, "run", "--session", "s")
	s.see("hold\r", prompt)
	gate.Await(1)
	long := strings.Repeat("w", 20_000)
	s.see("\x1b[200~one\r\n" + long + "\rthree\x1b[201~\x1a\x1c\x03")
	s.see("!\r", "the turn was cancelled", prompt, "three")
	s.see("\x04", "you said", prompt)
	equal(t, "times that pastes were left unmarked", strings.Count(s.end(0), "\x1b[?2004l"), 1)
	messages := harness.Payloads[*events.UserMessage](site.Events("s"))
	equal(t, "messages", len(messages), 2)
	equal(t, "the paste is whole", messages[1].Content == "one\n"+long+"\nthree!", true)
}

func TestBashCompletesWithNoOtherPackage(t *testing.T) {
	site := newSite(t, obedient(t))
	site.Run("run", "--session", "ann", "hello").Expect(0)
	const script = `source <("$0" completion bash); COMP_LINE="$0 show a"; COMP_POINT=${#COMP_LINE}; __start_reel; echo "${COMPREPLY[@]}"`
	bash := exec.CommandContext(t.Context(), testenv.Program(t, "bash"), "--norc", "-c", script, harness.Binary(t))
	bash.Dir, bash.Env = site.Dir, site.Env
	offered, err := bash.Output()
	if err != nil || string(offered) != "ann\n" {
		t.Errorf("bash offers %q, %v", offered, err)
	}
}

func TestAChatOutlivesARefusal(t *testing.T) {
	const prompt = "\x1b[?2004h"
	site := newSite(t, obedient(t))
	site.Run("run", "--session", "s", "hello").Expect(0)
	site.Run("erase", "s", "--yes").Expect(0)
	s := onScreen(t, site, "run", "--session", "s")
	s.see("again\r", prompt)
	s.see("/new\r", "reel:", "erased", prompt)
	s.see("\x1b[A\r", prompt)
	s.see("\x04", "you said: again", prompt)
	s.end(0)
}

func TestOnlyATerminalGetsMarkdownAndColourAndNoneIsCommanded(t *testing.T) {
	const message = "**bold** &#27;[2J \x1b]0;title\a \u009b2J \u202e"
	site := newSite(t, obedient(t))
	contains(t, site.Run("run", "--session", "s", message).Expect(0).Stdout, "**bold**")
	contains(t, onScreen(t, site, "run", message).end(0), "\x1b[1mbold\x1b[0m")
	contains(t, onScreen(t, site, "sessions").end(0), "\x1b[32mcompleted")

	site.Env = append(site.Env, "NO_COLOR=1")
	redrawing, controls := regexp.MustCompile(`\x1b\[(\d+A|J)`), regexp.MustCompile(`[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\x{202e}]`)
	for _, args := range [][]string{
		{"run", message}, {"sessions"}, {"show", "s"}, {"show", "s", "--request", "5"}, {"export", "s"}, {"export", "s", "--format", "sft"}, {"__complete", "show", ""},
	} {
		if shown := onScreen(t, site, args...).end(0); controls.MatchString(redrawing.ReplaceAllString(shown, "")) || !strings.Contains(shown, "bold") {
			t.Errorf("reel %s wrote %q", args[0], shown)
		}
	}
}
