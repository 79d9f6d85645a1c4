package mask

type pattern struct {
	name, source string
	// hints is lower-case text, one of which every match has. Looking for it is far quicker than the expression.
	hints []string
	// confirm, if set, has the last word on a match.
	confirm func(string) bool
}

const (
	// edge is the start of a word, also after an escaped line break in a JSON string.
	edge = `(?:\\[nrt]|\b)`
	// credential is the name of a setting that is secret. A page's token is not.
	credential = `(?:(?i:password|passwd|passphrase|secret|(?:api|access|secret|private)[_-]?key|(?:access|refresh|auth|api|session|bot)[_-]?token)|_TOKEN|` + edge + `(?i:token))`
)

var credentialHints = []string{"passw", "passphrase", "secret", "key", "token"}

// kinds holds the built-in patterns. Those for secrets leave a JSON string's quotes and escapes in place.
var kinds = map[string][]pattern{
	"secrets": {
		{
			name: "private key", hints: []string{"private key"},
			source: `-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:[^"]*?-----END [A-Z ]*-----|(?:[\w+/=\s]|\\[nr/])*)`,
		},
		{
			name: "API key", hints: []string{"sk-", "k_live_", "k_test_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "xox", "akia", "asia", "aiza", "hf_", "npm_"},
			source: edge + `(?P<secret>(?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-)[\w-]{16,}|A[KS]IA[A-Z0-9]{16}\b|AIza[\w-]{35}|(?:hf|npm)_[A-Za-z0-9]{30,})`,
		},
		{name: "JWT", hints: []string{".eyj"}, source: `eyJ[\w-]+\.eyJ[\w-]+\.[\w-]*`},
		{
			name: "authorization", hints: []string{"bearer", "authorization"},
			source: `(?i:authorization\\?["']?\s*[:=]\s*\\?["']?(?:basic|bearer|token)) +(?P<secret>[\w.~+/=-]+)|Bearer +(?P<secret>[\w.~+/=-]{20,})`,
		},
		{name: "password in a URL", hints: []string{"@"}, source: `://[^\s:/@"]*:(?P<secret>[^\s/"\\]+)@`},
		{
			name: "credential", hints: credentialHints,
			source: credential + `(?:\\?["']?\s*[:=]\s*(?:"(?P<secret>(?:[^"\\\n]|\\.)+)"|\\"(?P<secret>[^"\\\n]+)\\"|'(?P<secret>[^'"\n]+)')` +
				`|[ \t]*[:=][ \t]*(?P<secret>[^\s"'\\&=][^\s"'\\&]*))`,
		},
	},
	"emails": {{name: "email address", hints: []string{"@"}, source: edge + `(?P<secret>[\w.%+-]+@[\w-]+(?:\.[\w-]+)*\.[A-Za-z]{2,})`}},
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
