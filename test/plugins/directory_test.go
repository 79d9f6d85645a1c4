package plugins

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/reel/reel/internal/testenv"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/test/harness"
)

var example = filepath.Join(testenv.Root(), "examples", "plugins")

// install copies a plugin's folder into the site.
func install(t *testing.T, site *harness.Site, from, to string) {
	t.Helper()
	testenv.Program(t, "python3")
	if err := os.CopyFS(site.Path(to), os.DirFS(from)); err != nil {
		t.Fatal(err)
	}
}

func TestTheExample(t *testing.T) {
	testenv.Program(t, "python3")
	site := newSite(t)
	turn := site.Run("run", "--json", "-c", filepath.Join(example, "reel.yaml"), "Count the quick brown fox").Expect(0).Turn()
	expect(t, "reply", turn.Reply, "That is 3 words, not counting articles.")
	site.Audit()
}

func TestDirectoriesAreFoundAndChecked(t *testing.T) {
	site, wordcount := newSite(t), filepath.Join(example, "plugins", "wordcount")
	install(t, site, wordcount, "team/counter")
	install(t, site, wordcount, "plugins/.hidden")
	site.Write("plugins/README", "not a plugin")
	check := func(config, want string) {
		t.Helper()
		site.Write("reel.yaml", config)
		expectIn(t, site.Run("config", "check").Expect(2).Stderr, want)
	}
	check("plugins: {a: {use: wordcount}}", `there is no plugin "wordcount"`)
	check("\nplugin_dirs: [teem]", "reel.yaml:2: plugin_dirs: there is no folder teem")
	check("plugin_dirs: [team/counter]", "is itself a plugin")
	check("plugin_dirs: [team, ./team/]\nplugins: {a: {use: wordcount, ignroe: []}}", `reel.yaml:2: plugins.a: unknown key "ignroe" (did you mean "ignore"?)`)

	// These two help to mend an entry, so they work while one is at fault.
	expectIn(t, site.Run("plugins").Expect(0).Stdout, filepath.Join("team", "counter"))
	expectIn(t, site.Run("config", "schema").Expect(0).Stdout, "Words that do not count.")

	const config, manifest = "plugin_dirs: [team]\nplugins: {a: {use: wordcount}}", "{\n\"name\": %q, \"version\": \"1\", \"kind\": \"tool\",\n\"command\": [\"./gone\"]}"
	site.Write("team/counter/manifest.json", fmt.Sprintf(manifest, "wordcount"))
	check(config, "reel.yaml:2: plugins.a: team/counter/manifest.json:3: command: ")
	install(t, site, wordcount, "plugins/twin")
	check(config, "team/counter/manifest.json:2: name: the plugin in plugins/twin already has the name wordcount")
	site.Write("team/counter/manifest.json", fmt.Sprintf(manifest, "http"))
	check(config, "a plugin in this binary already has the name http")
}

func TestReloadFindsNewDirectories(t *testing.T) {
	site, model := newSite(t), harness.NewProvider(t, harness.Obey)
	site.Configure(model)
	server := site.Serve()
	install(t, site, filepath.Join(example, "plugins"), "plugins")
	site.Configure(model, harness.Entry{Name: "all", Settings: "use: wordcount"}, harness.Entry{Name: "some", Settings: "use: wordcount, ignore: [a]"})
	server.Signal(syscall.SIGHUP)
	server.AwaitLog("reloaded the config", 1)
	const order = "call all {\"text\":\"a b\"}\ncall some {\"text\":\"a b\"}"
	expect(t, "reply", server.Ask("s", order).Reply, "2 | 1")

	site.Write("plugins/wordcount/main.py", "raise SystemExit('a bad edit')")
	server.Signal(syscall.SIGHUP)
	server.AwaitLog("the old one stays in force", 1)
	expectIn(t, server.Stderr(), "a bad edit")
	expect(t, "reply after a bad edit", server.Ask("s", order).Reply, "2 | 1")
	server.Stop()
}

func TestAnAgentOfDirectoriesAlone(t *testing.T) {
	site := newSite(t, "VAULT_KEY=a-secret-of-the-vault")
	install(t, site, "testdata", "plugins")
	site.Write("reel.yaml", `
plugins:
  model: {use: parrot}
  clerk: {use: clerk}
  diary: {use: diary}
  vault: {use: vault, key: "${VAULT_KEY}"}
agents:
  default: {model: model, tools: [clerk]}
`)
	server := site.Serve()
	expect(t, "reply", server.Ask("s", "clerk_open").Reply, "opened with [redacted]")
	log := server.Events("s")
	expect(t, "log", story(log), "tool_started<0 clerk.asking<0 capability_call<0 tool_started<3 capability_result<3 tool_result<0")
	request := log[slices.IndexFunc(log, func(r events.Record) bool { return r.Type() == events.TypeModelRequest })]
	expectIn(t, site.Run("show", "s", "--request", fmt.Sprint(request.Seq)).Expect(0).Stdout, `"messages":[{"role":"user","content":"clerk_open"}]`)

	expectIn(t, server.Ask("crash", "clerk_crash").Reply, "The outcome of this call is unknown (the plugin exited: exit status 1")
	expect(t, "reply after the crash", server.Ask("s", "clerk_open").Reply, "opened with [redacted]")
	server.AwaitLog("observed clerk.asking", 2)
	expect(t, "the secret is in the server's log", strings.Contains(server.Stderr(), "a-secret"), false)
	site.Audit()
}
