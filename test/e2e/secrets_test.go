//go:build unix

package e2e

import (
	"io/fs"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/reel/reel/test/harness"
)

func TestSecretsStayOutOfEverythingStoredOrShown(t *testing.T) {
	t.Parallel()
	secrets := []string{"MODEL_KEY=sk-model-0123456789", "SHOP_TOKEN=shop/0123456789+=", "CHILD_SECRET=child-0123456789", "UNRELATED=unrelated-0123456789"}
	site := harness.NewSite(t, append(secrets, "REEL_LOG_LEVEL=debug")...)
	// Both mocks are careless enough to repeat what they were sent.
	provider := harness.NewProvider(t, func(r *harness.Request) harness.Reply {
		if r.Last().Content == "fail" {
			return harness.Reply{Instead: &harness.Answer{Status: http.StatusUnauthorized, Body: "wrong key: " + r.Header.Get("Authorization")}}
		}
		return harness.Obey(r)
	})
	shop := harness.NewTool(t, "shop", func(call harness.Arrival) harness.Answer {
		return harness.Answer{Body: "welcome, " + call.Header.Get("Authorization")}
	})
	site.Configure(harness.With(provider, `api_key: "${MODEL_KEY}"`), harness.With(shop, `headers: {Authorization: "Bearer ${SHOP_TOKEN}"}`),
		harness.Entry{Name: "env", Settings: `use: command, command: [env], env: {CHILD_SECRET: "${CHILD_SECRET}"}`},
		harness.Entry{Name: "crash", Settings: `use: command, command: [sh, -c, 'echo $CHILD_SECRET >&2; exit 1'], env: {CHILD_SECRET: "${CHILD_SECRET}"}`})

	seen := map[string]string{}
	run := func(code int, args ...string) string {
		result := site.Run(args...).Expect(code)
		seen[strings.Join(args, " ")] = result.Stdout + result.Stderr
		return result.Stdout + result.Stderr
	}
	const calls = "call shop {}\ncall env {}\ncall crash {}"
	contains(t, run(0, "run", "--session", "s", calls), "welcome, ", "CHILD_SECRET=[redacted]")
	contains(t, run(1, "run", "--session", "s", "fail"), "wrong key")
	server := site.Serve()
	seen["the API"] = server.Ask("s", calls).Reply + server.Ask("s", "fail").Error
	for _, command := range []string{"export --all", "show s --full", "show s --request 5", "sessions --json", "workers --json", "config show", "config show --json"} {
		run(0, strings.Fields(command)...)
	}
	server.Stop()
	seen["the server's log"] = server.Stderr()
	for _, request := range provider.Arrivals() {
		seen["the model's context"] += string(request.Body)
	}
	err := fs.WalkDir(os.DirFS(site.Dir), ".reel", func(name string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(site.Path(name)) // a folder has none
		if strings.HasSuffix(name, ".blk") {
			data = append(data, harness.Messages(data)...)
		}
		seen[name] = string(data)
		return err
	})
	equal(t, "reading the data directory", err, nil)

	equal(t, "the model's key", provider.Arrivals()[0].Header.Get("Authorization"), "Bearer sk-model-0123456789")
	equal(t, "the shop's token", shop.Arrivals()[0].Header.Get("Authorization"), "Bearer shop/0123456789+=")
	for _, secret := range append(secrets, "REEL_TOKEN="+harness.Token) {
		name, value, _ := strings.Cut(secret, "=")
		for place, text := range seen {
			if strings.Contains(text, value) {
				t.Errorf("%s is in %s", name, place)
			}
		}
	}
}

func TestAURLsPasswordIsRedactedInAnEchoedHeader(t *testing.T) {
	t.Parallel()
	site := harness.NewSite(t, "DB_PASSWORD=db-0123456789")
	echo := harness.NewTool(t, "echo", func(call harness.Arrival) harness.Answer {
		return harness.Answer{Body: call.Header.Get("Authorization")}
	})
	site.Configure(obedient(t), harness.Entry{Name: "echo", Settings: `use: http, url: "` + strings.Replace(echo.URL, "://", "://me:${DB_PASSWORD}@", 1) + `"`})
	contains(t, site.Run("run", "call echo {}").Expect(0).Stdout, "Basic [redacted]")
}
