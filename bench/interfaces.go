package main

import (
	"crypto/rand"
	"strings"

	"github.com/reel/reel/bench/internal/chat"
	"github.com/reel/reel/bench/internal/mock"
	"github.com/reel/reel/bench/internal/web"
	"github.com/reel/reel/pkg/client"
	"github.com/reel/reel/pkg/protocol"
)

// interfaces does the same things through each interface of one server, to which the commands attach.
func interfaces(l *lab) {
	s := l.serve(l.tempDir())
	c, console := client.New(s.url, web.Token), s.signIn()
	command := func(text string, args ...string) string {
		return duration(l.median(func() { l.prints(text, l.reel(s.data, args...)) }))
	}
	request := func(text, path string) string { return duration(l.median(func() { s.shows(text, path) })) }
	call := func(work func() bool) string {
		return duration(l.median(func() { expect(work(), "a call of the Go package has a wrong result") }))
	}

	header("Task", "Command line", "HTTP", "Go package", "Console")
	order := mock.Order{ID: "turn", Steps: 1, Size: 1024}
	prompt, reply := order.Prompt(), order.Reply()
	row("A turn of one step", command(reply, "run", prompt),
		call(func() bool { return must(s.ask("default")(l.ctx, rand.Text(), prompt)) == reply }),
		call(func() bool { return must(c.Ask(l.ctx, rand.Text(), prompt)).Reply == reply }), "")
	row("The same, as Chat Completions", "", call(func() bool {
		completion := chat.Request{Model: "default", Messages: []chat.Message{{Role: "user", Content: prompt}}}
		return must(web.Post[chat.Response](l.ctx, s.url+"/v1/chat/completions", completion)).Choices[0].Message.Content == reply
	}), "", "")

	for _, o := range []mock.Order{{ID: "short", Steps: 10, Size: 1024}, {ID: "long", Steps: max(1, 500/l.shrink), Size: 2048}} {
		must(s.ask("default")(l.ctx, o.ID, o.Prompt()))
		of, path := " a session of "+count(o.Steps)+" steps", "/v1/sessions/"+o.ID
		row("Read"+of, command(o.Reply(), "show", o.ID), request(o.Reply(), path+"/events"),
			call(func() bool { return len(must(c.Events(l.ctx, o.ID))) > 4*o.Steps }), console.time("sessions/"+o.ID, o.ID))
		row("Replay"+of, command("1 identical", "replay", o.ID),
			call(func() bool {
				return must(web.Post[protocol.ReplayReport](l.ctx, s.url+path+"/replay", struct{}{})).Identical == 1
			}),
			call(func() bool { return must(c.Replay(l.ctx, o.ID)).Identical == 1 }), "")
	}

	sessions := max(1, 1000/l.shrink)
	l.drive(tenSteps(sessions, 64), s.ask("default"))
	s.settle()
	among := ", among " + count(sessions) + " sessions"
	row("Search"+among, command("short", "sessions", "--text", "short"), request("short", "/v1/sessions?text=short"), call(func() bool {
		for summary, err := range c.Sessions(l.ctx, client.Filter{Text: "short"}) {
			return must(summary, err).SessionID == "short"
		}
		return false
	}), console.time("sessions?text=short", "short"))
	row("Usage"+among, command("default", "usage", "--by", "agent"), request("default", "/v1/usage?by=agent"),
		call(func() bool { return must(c.Usage(l.ctx, client.Filter{})).Total.Usage.Input > 0 }), console.time("usage", ""))
}

// shows fetches a path, whose body must hold a text.
func (s *server) shows(text, path string) {
	body := s.get(path)
	expect(strings.Contains(body, text), "%s answers %.300q, which lacks %q", path, body, text)
}
