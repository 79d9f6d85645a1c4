package mask

const (
	// edge is the start of a word, also after an escaped line break in a JSON string.
	edge = `(?:\\[nrt]|\b)`
	// assigned is what follows a setting's name: its value in quotes, in escaped quotes, or bare.
	assigned = `(?:\\?["']?\s*[:=]\s*(?:"(?P<secret>(?:[^"\\\n]|\\.)+)"|\\"(?P<secret>[^"\\\n]+)\\"|'(?P<secret>[^'"\n]+)')` +
		`|[ \t]*[:=][ \t]*(?P<secret>[^\s"'\\&=][^\s"'\\&]*))`
)

// kinds holds the built-in patterns. Those for secrets leave a JSON string's quotes and escapes in place.
var kinds = map[string][]pattern{
	"secrets": {
		{
			name: "private key", starts: []string{"-----begin "},
			source: `-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:(?:-?[^"-])*-----END [A-Z ]*-----|(?:[\w+/=\s]|\\[nr/])*)`,
		},
		{
			name: "API key", starts: []string{"sk-", "sk_", "rk_", "gh", "github_pat_", "glpat-", "xox", "akia", "asia", "aiza", "hf_", "npm_"}, word: true,
			source: `(?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-)[\w-]{16,}|A[KS]IA[A-Z0-9]{16}\b|AIza[\w-]{35}|(?:hf|npm)_[A-Za-z0-9]{30,}`,
		},
		{name: "JWT", starts: []string{"eyj"}, word: true, source: `eyJ[\w-]+\.eyJ[\w-]+\.[\w-]*`},
		{
			name: "authorization", starts: []string{"authorization", "bearer"},
			source: `(?i:authorization\\?["']?\s*[:=]\s*\\?["']?(?:basic|bearer|token)) +(?P<secret>[\w.~+/=-]+)|Bearer +(?P<secret>[\w.~+/=-]{20,})`,
		},
		{name: "password in a URL", starts: []string{"://"}, source: `://[^\s:/@"]*:(?P<secret>[^\s/"\\]+)@`},
		{
			name: "credential", starts: []string{"pass", "secret", "api", "access", "private", "refresh", "auth", "session", "bot", "_token", "-token"},
			source: `(?:(?i:password|passwd|passphrase|secret|(?:api|access|secret|private)[_-]?key|(?:access|refresh|auth|api|session|bot)[_-]?token|-token)|_TOKEN)` + assigned,
		},
		{name: "credential", starts: []string{"token"}, word: true, source: `(?i:token)` + assigned}, // but not next_page_token
	},
	"emails": {{name: "email address", source: edge + `(?P<secret>[\w.%+-]+@[\w-]+(?:\.[\w-]+)*\.[A-Za-z]{2,})`}},
	"cards": {{
		name: "card number", confirm: luhn,
		source: edge + `(?P<secret>[2-6]\d{3}[ -]?\d{4}[ -]?\d{4}[ -]?\d{4}|3\d{3}[ -]?\d{6}[ -]?\d{4,5})\b`,
	}},
}

// luhn reports whether a number's check digit is right.
func luhn(number string) bool {
	sum, double := 0, false
	for i := len(number) - 1; i >= 0; i-- {
		if digit := int(number[i]) - '0'; digit >= 0 {
			if double {
				digit = digit*2%10 + digit/5
			}
			sum, double = sum+digit, !double
		}
	}
	return sum%10 == 0
}
