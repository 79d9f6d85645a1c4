package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/reel/reel/bench/internal/load"
	"github.com/reel/reel/bench/internal/mock"
	"github.com/reel/reel/bench/internal/proc"
	"github.com/reel/reel/internal/jsonl"
	"github.com/reel/reel/internal/transcript"
	"github.com/reel/reel/pkg/events"
)

// airline plays real conversations, of many turns and uneven sizes. Here a step is a model call, with or without a tool call.
func airline(l *lab) {
	if l.airline == "" {
		note("Not run: -airline names the file.")
		return
	}
	conversations := readConversations(l.airline)
	url := l.host(mock.Recorded(conversations))
	config := l.write("airline.yaml", airlineConfig(conversations, url, conversations[0].System))
	s := l.serve(l.tempDir(), "-c", config)

	header("Playing "+count(len(conversations))+" conversations", "Sessions", "Time", "Steps/s", "ms per step", "CPU ms per step")
	sessions, steps := 0, 0
	for _, c := range []struct{ atOnce, times int }{{1, 1}, {64, max(1, 10/l.shrink)}} {
		var calls atomic.Int64
		before, played := proc.Measure(s.Process).CPU, c.times*len(conversations)
		took := timed(func() {
			check(load.Each(l.ctx, played, c.atOnce, func(ctx context.Context, i int) error {
				return s.play(ctx, fmt.Sprint("a", sessions+i), i%len(conversations), conversations, &calls)
			}))
		})
		s.awaitRecorder()
		n, cpu := int(calls.Load()), proc.Measure(s.Process).CPU-before
		row(count(c.atOnce)+" at once", count(played), duration(took), rate(n, took),
			number(milliseconds(took)*float64(c.atOnce)/float64(n)), number(milliseconds(cpu)/float64(n)))
		sessions, steps = sessions+played, steps+n
	}
	s.stop()
	l.showReplays(s.data, sessions, steps, config, l.write("changed.yaml", airlineConfig(conversations, url, "Be brief.")))

	data := l.tempDir()
	header("Command, on the "+count(len(conversations))+" transcripts", "Time")
	row("`import`", duration(l.prints(fmt.Sprint(len(conversations), " imported"), l.reel(data, "import", "-c", config, l.airline)).Took))
	for _, format := range []string{"jsonl", "eval", "sft"} {
		_, run := l.export(data, "--format", format)
		row("`export --all --format "+format+"`", duration(run.Took))
	}
}

func readConversations(path string) (conversations []*transcript.Transcript) {
	file := must(os.Open(path))
	defer file.Close()
	for line, err := range jsonl.Lines(file) {
		check(err)
		conversations = append(conversations, must(transcript.Parse(line.Text)))
	}
	expect(len(conversations) > 0, "%s holds no conversation", path)
	return conversations
}

// airlineConfig returns an agent with every tool that was called. They are unsafe, as by default.
func airlineConfig(conversations []*transcript.Transcript, url, system string) string {
	tools := map[string]bool{}
	for _, c := range conversations {
		for _, step := range c.Steps {
			for i := range step.Results {
				tools[step.Response.Calls[i].Name] = true
			}
		}
	}
	names := slices.Sorted(maps.Keys(tools))
	var config strings.Builder
	fmt.Fprintf(&config, "plugins:\n  recorded: {use: openai, base_url: %q, model: mock, stream: false}\n", url+"/v1")
	for _, name := range names {
		fmt.Fprintf(&config, "  %s: {use: http, url: %q, description: As recorded., parameters: {type: object}}\n", name, url+"/tools/"+name)
	}
	fmt.Fprintf(&config, "agents:\n  default: {model: recorded, system: %q, tools: [%s]}\n", system, strings.Join(names, ", "))
	return config.String()
}

// play sends a conversation's user messages, checks each reply, and counts the model's calls.
func (s *server) play(ctx context.Context, id string, index int, conversations []*transcript.Transcript, calls *atomic.Int64) error {
	tag := mock.Tag(index)
	for steps := conversations[index].Steps; len(steps) > 0; tag = "" {
		message, want := steps[0].Message, mock.Unrecorded
		calls.Add(1)
		for steps = steps[1:]; len(steps) > 0 && steps[0].Message == nil; steps = steps[1:] {
			if response := steps[0].Response; len(response.Calls) > 0 {
				calls.Add(1)
			} else {
				want = response.Text
			}
		}
		turn, err := s.send(ctx, id, "default", tag+message.Content, events.Completed)
		if err != nil {
			return err
		}
		if turn.Reply != want {
			return fmt.Errorf("session %s replied %.80q, and the recording has %.80q", id, turn.Reply, want)
		}
	}
	return nil
}
