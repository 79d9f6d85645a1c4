//go:build unix

package e2e

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/test/harness"
)

const png = "\x89PNG\r\n\x1a\nnot much of a picture"

var encodedPNG = base64.StdEncoding.EncodeToString([]byte(png))

// rawModel is a provider that does not read its requests, whose messages may be lists of parts.
func rawModel(t *testing.T, answer func(harness.Arrival) harness.Answer) (*harness.Tool, harness.Entry) {
	server := harness.NewTool(t, "", answer)
	return server, harness.Entry{Name: "model", Settings: `use: openai, model: mock, base_url: "` + server.URL + `"`}
}

const seen = `{"choices":[{"message":{"content":"seen"},"finish_reason":"stop"}]}`

func TestImagesReachTheModel(t *testing.T) {
	provider, model := rawModel(t, func(request harness.Arrival) harness.Answer {
		if request.Number == 1 {
			return harness.Answer{Body: `{"choices":[{"message":{"tool_calls":[{"id":"c","function":{"name":"camera","arguments":"{}"}}]}}]}`}
		}
		return harness.Answer{Body: seen}
	})
	site := newSite(t, model, harness.NewTool(t, "camera", harness.Returns(png)))
	site.Write("a.jpg", png)
	site.Write("large.png", png+strings.Repeat("x", events.MaxValue))
	for file, want := range map[string]string{"reel.yaml": "not a PNG", "gone.png": "no such file", "large.png": "16 MiB"} {
		contains(t, site.Run("run", "--image", file, "look").Expect(2).Stderr, file, want)
	}
	run := site.Run("run", "--session", "s", "--image", "a.jpg").Expect(0)
	contains(t, run.Stderr, "← camera [image/png, 29 bytes]")
	last := string(provider.Arrivals()[1].Body)
	equal(t, "images sent", strings.Count(last, "data:image/png;base64,"+encodedPNG), 2)
	for _, record := range site.Events("s") {
		if request, ok := record.Payload.(*events.ModelRequest); ok && request.Step == 2 {
			equal(t, "the rebuilt request", site.Run("show", "s", "--request", fmt.Sprint(record.Seq)).Expect(0).Stdout, last)
		}
	}
	site.Audit()
}

func TestAServerThatRefusesImagesStillAnswers(t *testing.T) {
	provider, model := rawModel(t, func(request harness.Arrival) harness.Answer {
		if bytes.Contains(request.Body, []byte("image_url")) {
			return harness.Answer{Status: http.StatusBadRequest, Body: `{"error":{"message":"content must be a string"}}`}
		}
		return harness.Answer{Body: seen}
	})
	site := newSite(t, model)
	server := site.Serve()
	send := func(mediaType, data string) harness.Response {
		return server.Post("/v1/sessions/s/messages?wait=true", fmt.Sprintf(`{"images":[{"media_type":%q,"data":%q}]}`, mediaType, data))
	}
	contains(t, string(send("image/jpeg", encodedPNG).Expect(http.StatusBadRequest).Body), "image 1 is image/png")
	contains(t, string(send("image/png", "AAAA").Expect(http.StatusBadRequest).Body), "not a PNG")
	contains(t, string(send("image/png", "data:,").Expect(http.StatusBadRequest).Body), "images/0/data", "base64")

	replied(t, send("image/png", encodedPNG).Expect(http.StatusOK).Turn(), "seen")
	replied(t, server.Ask("s", "and now?"), "seen")
	equal(t, "requests", provider.Count(), 3)
	contains(t, site.Run("show", "s", "--request", "5").Expect(0).Stdout, "is left out")
	site.Audit()
}
