package mcp

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reel/reel/internal/testenv"
)

func (f fixture) expect(tool, arguments, want string, isError bool) {
	f.t.Helper()
	if got := f.call(tool, arguments); !strings.Contains(got.Content, want) || got.IsError != isError {
		f.t.Errorf("%s: want %q, got %+v", tool, want, got)
	}
}

func TestEverythingServer(t *testing.T) {
	f := configure(t, settings{Command: testenv.EverythingServer(t)}).start()
	f.expect("t_echo", `{"message":"héllo"}`, "héllo", false)
	f.expect("t_get-sum", `{"a":2,"b":3}`, "5", false)
	f.expect("t_get-tiny-image", `{}`, "[image: image/png, ", false)
	f.expect("t_get-structured-content", `{"location":"Chicago"}`, `"temperature"`, false)
	f.expect("t_get-resource-links", `{"count":1}`, "[link to ", false)
	f.expect("t_get-sum", `{"a":"two"}`, "", true)
}

func TestFilesystemServer(t *testing.T) {
	dir := t.TempDir()
	note := filepath.Join(dir, "note.txt")
	f := configure(t, settings{
		Command: testenv.FilesystemServer(t, dir), TrustHints: true, Only: []string{"read_text_file", "write_file", "move_file"},
	}).start()
	if got := names(f.Tools()); got != "t_move_file t_read_text_file* t_write_file*" {
		t.Errorf("tools: %s", got)
	}
	f.expect("t_read_text_file", fmt.Sprintf(`{"path":%q}`, note), "ENOENT", true)
	f.call("t_write_file", fmt.Sprintf(`{"path":%q,"content":"tea"}`, note))
	written, _ := os.ReadFile(note)
	if got := f.call("t_read_text_file", fmt.Sprintf(`{"path":%q}`, note)).Content; got != "tea" || string(written) != "tea" {
		t.Errorf("wrote %q, read %q", written, got)
	}
}

func TestPythonServer(t *testing.T) {
	f := configure(t, settings{Command: testenv.PythonServer(t)}).start()
	f.expect("t_add", `{"a":9007199254740992,"b":1}`, "9007199254740993", false)
	f.expect("t_order", `{"id":1042}`, "shipped", false)
	f.expect("t_order", `{"id":7}`, "there is no order 7", true)
}
