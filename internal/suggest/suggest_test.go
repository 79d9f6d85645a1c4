package suggest

import "testing"

func TestNearest(t *testing.T) {
	valid := []string{"use", "url", "model", "models", "base_url", "max_steps", "a"}
	for name, want := range map[string]string{
		"mdoel": "model", "MODEL": "model", "modelss": "models", "baseUrl": "base_url", "max-step": "max_steps",
		"ues": "use", "temperature": "", "b": "", "": "",
	} {
		if got := Nearest(name, valid); got != want {
			t.Errorf("Nearest(%q) = %q, want %q", name, got, want)
		}
	}
}

func TestHint(t *testing.T) {
	valid := []string{"http", "table"}
	for name, want := range map[string]string{"htp": ` (did you mean "http"?)`, "grpc": " (known: http, table)"} {
		if got := Hint(name, valid); got != want {
			t.Errorf("Hint(%q) = %q, want %q", name, got, want)
		}
	}
}
