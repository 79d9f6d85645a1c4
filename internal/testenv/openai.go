package testenv

import "testing"

// OpenAIPython returns the command of test/tools/openai_client.py, which uses the official Python package.
func OpenAIPython(t testing.TB) []string {
	t.Helper()
	return []string{installed(t, ".venv/bin/python"), installed(t, "openai_client.py")}
}

// OpenAIJavaScript returns the command of test/tools/openai_client.mjs, which uses the official JavaScript package.
func OpenAIJavaScript(t testing.TB) []string {
	t.Helper()
	installed(t, "node_modules/openai")
	return []string{Program(t, "node"), installed(t, "openai_client.mjs")}
}
