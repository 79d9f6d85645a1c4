//go:build unix

package recorder

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// fixture is a recorder's store with no log behind it.
type fixture struct {
	*Recorder
	b      *testing.B
	texts  []string
	commit uint64
}

func check(b *testing.B, err error) {
	if err != nil {
		b.Fatal(err)
	}
}

// newFixture makes texts of 1 KB from random words, which compress less than real ones.
func newFixture(b *testing.B, word func(n int) string) *fixture {
	f, random := &fixture{Recorder: &Recorder{ctx: b.Context(), store: newStore(b)}, b: b}, rand.New(rand.NewPCG(1, 1))
	for range 1000 {
		var text strings.Builder
		for text.Len() < 1000 {
			text.WriteString(word(random.IntN(3000)))
		}
		f.texts = append(f.texts, text.String())
	}
	return f
}

func latin(n int) string   { return strconv.FormatInt(int64(n)*7919, 36) + " " }
func chinese(n int) string { return string(rune('一' + n)) }

const failed = `HTTP 503 from https://orders.example.com/v2/orders/%d: {"error":"the order service is unavailable, try again later","request":"req_%x"}`

// session records a session of ten steps, in one batch. Its last call fails.
func (f *fixture) session(indexed bool) {
	f.commit++
	at := time.Unix(1800000000+int64(f.commit), 123456789)
	added := &row{First: f.commit, Summary: protocol.Summary{
		SessionID: fmt.Sprint("s", f.commit), Status: events.Completed, StartedAt: at,
		User: fmt.Sprint("user", f.commit%100), Labels: map[string]string{"team": fmt.Sprint("team", f.commit%7)},
	}}
	for step := range uint64(10) {
		f.commit++
		result := &events.ToolResult{Content: f.texts[f.commit%1000]}
		if step == 9 {
			result = &events.ToolResult{IsError: true, Content: fmt.Sprintf(failed, f.commit, f.commit*7919)}
		}
		for i, payload := range []events.Payload{
			&events.ModelRequest{Model: "model"}, million, &events.ToolCall{Name: "lookup", Arguments: fmt.Sprintf(`{"id":%d}`, f.commit)}, result,
		} {
			seq := 4*step + uint64(i) + 1
			if e := (events.Event{Seq: seq, Cause: seq - 1, Time: at, Payload: payload}); indexed {
				added.add(&e)
			} else {
				summarize(&added.Summary, &e)
			}
		}
	}
	added.Last = f.commit
	check(f.b, f.store.write(map[string]*row{"": added}, f.commit))
	f.checkpoint.Store(f.commit)
}

// cpu counts Pebble's flushes and compactions too, and not what else the machine does.
func cpu(b *testing.B) time.Duration {
	var usage syscall.Rusage
	check(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func BenchmarkRecord(b *testing.B) {
	for _, c := range []struct {
		name    string
		word    func(int) string
		indexed bool
	}{{"summary", latin, false}, {"latin", latin, true}, {"chinese", chinese, true}} {
		b.Run(c.name, func(b *testing.B) {
			f := newFixture(b, c.word)
			before := cpu(b)
			for b.Loop() {
				f.session(c.indexed)
			}
			check(b, f.store.Flush())
			b.ReportMetric(float64((cpu(b)-before).Microseconds())/float64(10*b.N), "cpu-µs/step")
		})
	}
}

// asker asks for one page, and returns where the next begins.
type asker func(api.ListRequest) (next string, _ error)

// BenchmarkQuery asks about 10,000 sessions.
func BenchmarkQuery(b *testing.B) {
	f := newFixture(b, latin)
	for range 10_000 {
		f.session(true)
	}
	check(b, f.store.Compact(b.Context(), []byte{0}, []byte{0xff}, false))
	list := func(filter protocol.Filter) asker {
		return func(request api.ListRequest) (string, error) {
			request.Filter = filter
			list, err := f.list(request)
			return list.Next, err
		}
	}
	usage := func(by ...protocol.Dimension) asker {
		return func(request api.ListRequest) (string, error) {
			usage, err := f.usage(api.UsageRequest{ListRequest: request, By: by})
			return usage.Next, err
		}
	}
	for name, ask := range map[string]asker{
		"text":              list(protocol.Filter{Text: "5004"}),
		"prefix":            list(protocol.Filter{Prefix: "s5501"}),
		"usage by model":    usage(protocol.ByModel, protocol.ByDay),
		"usage by label":    usage("label:team"),
		"usage by user,day": usage(protocol.ByUser, protocol.ByDay),
		"failures": func(request api.ListRequest) (string, error) {
			failures, err := f.failures(api.FailuresRequest{ListRequest: request})
			return failures.Next, err
		},
	} {
		b.Run(name, func(b *testing.B) {
			before := cpu(b)
			for b.Loop() {
				for request, more := (api.ListRequest{Through: f.commit}), true; more; more = request.After != "" {
					var err error
					request.After, err = ask(request)
					check(b, err)
				}
			}
			b.ReportMetric(float64((cpu(b)-before).Microseconds())/1000/float64(b.N), "cpu-ms/op")
		})
	}
}
