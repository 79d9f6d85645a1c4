package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json/v2"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reel/reel/bench/internal/chat"
	"github.com/reel/reel/bench/internal/load"
	"github.com/reel/reel/bench/internal/mock"
	"github.com/reel/reel/bench/internal/proc"
	"github.com/reel/reel/bench/internal/web"
)

// ramp is the time between the starts of two streams.
const ramp = time.Millisecond

// streamer reads a session's tokens, and returns the age of each when it came.
type streamer func(context.Context, mock.Order) ([]time.Duration, error)

// streaming compares a token's way through reel with its way straight from the model, which has the same queues on a busy machine.
func streaming(l *lab) {
	note("Each session streams %s tokens, 50 a second. The aim is under 20 ms added at p99.", count(l.tokens))
	header("Sessions", "Delivered", "p50", "p99", "p99 straight from the model", "Added at p99", "CPU µs per token", "Memory")
	for _, sessions := range []int{l.streams / 10, l.streams / 2, l.streams} {
		l.apart(func(l *lab) {
			direct := load.Percentile(l.stream(sessions, l.streamDirectly), 99)
			s := l.serve(l.tempDir())
			ages := l.stream(sessions, s.stream)
			tokens, p99, usage := float64(sessions*l.tokens), load.Percentile(ages, 99), proc.Measure(s.Process)
			row(count(sessions), number(100*float64(len(ages))/tokens)+"%", duration(load.Median(ages)), duration(p99), duration(direct),
				duration(p99-direct), number(1e6*usage.CPU.Seconds()/tokens), mebibytes(usage.Peak))
		})
	}
}

func (l *lab) stream(sessions int, read streamer) []time.Duration {
	ages, prefix := make([][]time.Duration, sessions), rand.Text()[:6]
	check(load.Each(l.ctx, sessions, sessions, func(ctx context.Context, i int) (err error) {
		time.Sleep(time.Duration(i) * ramp)
		ages[i], err = read(ctx, mock.Order{ID: prefix + strconv.Itoa(i), Tokens: l.tokens})
		return err
	}))
	return slices.Concat(ages...)
}

func (l *lab) streamDirectly(ctx context.Context, order mock.Order) ([]time.Duration, error) {
	request, err := json.Marshal(chat.Request{Stream: true, Messages: []chat.Message{{Role: "user", Content: order.Prompt()}}})
	if err != nil {
		return nil, err
	}
	body, err := web.Open(ctx, l.mockURL+"/v1/chat/completions", "text/event-stream", request)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	ages, _, err := readTokens(body, `"content":"`, "[DONE]")
	return ages, err
}

// stream follows a session's events, and checks that its deltas are the beginning of a whole reply.
func (s *server) stream(ctx context.Context, order mock.Order) ([]time.Duration, error) {
	session := s.url + "/v1/sessions/" + order.ID
	body, err := web.Open(ctx, session+"/events", "text/event-stream", nil)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	if _, err := web.Post[struct{}](ctx, session+"/messages", map[string]string{"agent": "streaming", "content": order.Prompt()}); err != nil {
		return nil, err
	}
	ages, text, err := readTokens(body, `"text":"`, `"type":"turn_end"`)
	if err != nil {
		return nil, err
	}
	turn, err := web.Fetch(ctx, session, nil)
	_, reply, _ := strings.Cut(string(turn), `"reply":"`)
	if reply, _, _ = strings.Cut(reply, `"`); err == nil && (!strings.HasPrefix(reply, text) || len(strings.Fields(reply)) != order.Tokens) {
		err = fmt.Errorf("session %s streamed %.60q, and its turn is %.300s", order.ID, text, turn)
	}
	return ages, err
}

// readTokens reads server-sent events up to one that holds end. Tokens follow a key, in all but logged events.
// It parses no JSON, since it has 100,000 tokens a second to read on the cores that it measures.
func readTokens(stream io.Reader, key, end string) (ages []time.Duration, text string, _ error) {
	var all []byte
	lines := bufio.NewScanner(stream)
	for lines.Buffer(nil, 1<<24); lines.Scan(); {
		line := lines.Bytes()
		if bytes.Contains(line, []byte(end)) {
			return ages, string(all), nil
		}
		_, tokens, found := bytes.Cut(line, []byte(key))
		if !found || bytes.HasPrefix(line, []byte(`data: {"v":`)) {
			continue
		}
		tokens, _, _ = bytes.Cut(tokens, []byte(`"`))
		all = append(all, tokens...)
		for token := range bytes.FieldsSeq(tokens) {
			age, err := mock.Age(token)
			if err != nil {
				return nil, "", err
			}
			ages = append(ages, age)
		}
	}
	return nil, "", fmt.Errorf("the stream broke off: %w", cmp.Or(lines.Err(), io.ErrUnexpectedEOF))
}
