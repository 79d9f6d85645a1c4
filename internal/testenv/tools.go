package testenv

import (
	"os"
	"path/filepath"
	"testing"
)

// EverythingServer returns the command of the official MCP "everything" server.
func EverythingServer(t testing.TB) []string {
	t.Helper()
	return []string{Program(t, "node"), installed(t, "node_modules/.bin/mcp-server-everything")}
}

// FilesystemServer returns the command of the official MCP filesystem server, confined to dir.
func FilesystemServer(t testing.TB, dir string) []string {
	t.Helper()
	return []string{Program(t, "node"), installed(t, "node_modules/.bin/mcp-server-filesystem"), dir}
}

// PythonServer returns the command of test/tools/server.py, which is built on the Python MCP SDK.
func PythonServer(t testing.TB) []string {
	t.Helper()
	return []string{installed(t, ".venv/bin/python"), installed(t, "server.py")}
}

func installed(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(Root(), "test", "tools", name)
	if _, err := os.Stat(path); err != nil {
		Missing(t, "test/tools/"+name+" (run test/tools/install.sh)")
	}
	return path
}
