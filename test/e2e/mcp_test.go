//go:build unix

package e2e

import (
	"encoding/json/v2"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/reel/reel/internal/testenv"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/test/harness"
)

func mcpServer(name string, command []string) harness.Entry {
	list, _ := json.Marshal(command)
	return harness.Entry{Name: name, Settings: "use: mcp, command: " + string(list)}
}

func TestOfficialMCPServersWorkThroughAnAgent(t *testing.T) {
	docs, provider := t.TempDir(), obedient(t)
	site := newSite(t, provider, mcpServer("demo", testenv.EverythingServer(t)),
		mcpServer("files", testenv.FilesystemServer(t, docs)), mcpServer("shop", testenv.PythonServer(t)))
	server := site.Serve()
	note := filepath.Join(docs, "note.txt")
	for _, step := range []struct{ call, says string }{
		{`demo_echo {"message":"héllo"}`, "héllo"},
		{`demo_get-sum {"a":"two"}`, "do not fit the schema"},
		{fmt.Sprintf(`files_write_file {"path":%q,"content":"green tea"}`, note), "note.txt"},
		{fmt.Sprintf(`files_read_text_file {"path":%q}`, note), "green tea"},
		{`shop_add {"a":9007199254740992,"b":1}`, "9007199254740993"},
		{`shop_order {"id":7}`, "there is no order 7"},
	} {
		contains(t, server.Ask("s", "call "+step.call).Reply, step.says)
	}
	written, _ := os.ReadFile(note)
	equal(t, "the file", string(written), "green tea")
	contains(t, string(provider.Arrivals()[0].Body), `"name":"shop_add","description":"Add two integers."`)
	equal(t, "claims, since the tools are unsafe", len(harness.Payloads[*events.ToolStarted](server.Events("s"))), 5)
	server.Stop()
	site.Audit()
	contains(t, site.Run("run", `call shop_order {"id":1042}`).Expect(0).Stdout, "shipped")
}
