package config

import (
	"encoding/base64"
	"net/url"
	"regexp"
	"strings"

	"github.com/reel/reel/internal/secret"
)

// A name's words say whether its value is a secret. The last word says most: TOKEN_URL is a URL.
var (
	wordStart    = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	secretWord   = regexp.MustCompile(`(?:key|token|secret|password|passwd|passphrase|credentials?|authorization|cookie|(?:^|[^a-z])(?:keys|secrets|auth|pass|pat|bearer|signature|dsn))(?:[^a-z]|$)`)
	ordinaryWord = regexp.MustCompile(`(?:path|home|(?:^|[^a-z])(?:dir|root|file|pwd|tmpdir|shell|term|host|hostname|port|url|uri|endpoint|proxy|region|zone|tz|lang|language|locale|lc_[a-z]+|user|username|name|model|env|environment|stage|mode|level|version|type|accept|agent|encoding))$`)

	urlPassword = regexp.MustCompile(`://([^\s:/@]*:([^\s/]+)@)`)
	urlQuery    = regexp.MustCompile(`[?&]([\w-]+)=([^\s&#]+)`)
	authScheme  = regexp.MustCompile(`^(?i:bearer|basic|token|bot) +`)
)

func words(name string) string { return strings.ToLower(wordStart.ReplaceAllString(name, "${1}_$2")) }

func looksSecret(name string) bool {
	return strings.Contains(words(name), "webhook") || secretWord.MatchString(words(name)) && !looksOrdinary(name)
}

func looksOrdinary(name string) bool { return ordinaryWord.MatchString(words(name)) }

// exposure says how closely a value is guarded, from where it sits in a plugin's settings.
type exposure struct {
	key string
	// secret marks a value that is one, whatever it is called.
	secret bool
	// mixed marks a mapping, and all that is in it, that holds both secrets and ordinary values: env or headers.
	mixed bool
}

// into returns the exposure of a child, which s describes. An item keeps its list's key.
func (e exposure) into(child *node, s *shape) exposure {
	if child.key != "" {
		e.key = child.key
	}
	writeOnly := s != nil && s.WriteOnly
	if child.kind == mapNode && (writeOnly || e.key == "env" || e.key == "headers") {
		e.mixed = true
	} else if writeOnly {
		e.secret = true
	}
	return e
}

// whole says that the value itself is a secret, and not only a part of it.
func (e exposure) whole() bool { return e.secret || e.mixed && looksSecret(e.key) }

// secretsIn lists the secrets in a value. docs/configuration.md has the rule as a table.
func (e exposure) secretsIn(value expansion) []string {
	var found []string
	add := func(text string) { found = append(found, text, authScheme.ReplaceAllString(text, "")) }
	if e.whole() {
		add(value.text)
	}
	for _, v := range value.variables {
		unknown := e.mixed && !looksOrdinary(e.key) && !looksOrdinary(v.name)
		if e.secret || unknown || looksSecret(v.name) || looksSecret(e.key) {
			add(v.value)
		}
	}
	if !strings.Contains(value.text, "://") {
		return found
	}
	for _, match := range urlPassword.FindAllStringSubmatch(value.text, -1) {
		decoded, _ := url.PathUnescape(match[2])
		found = append(found, match[2], decoded)
		if len(match[2]) < secret.MinLength {
			found = append(found, match[1]) // too short to redact alone, but not with its user
		}
	}
	if target, err := url.Parse(strings.TrimSpace(value.text)); err == nil && target.User != nil {
		password, _ := target.User.Password() // with the user, it is sent as basic authentication
		found = append(found, base64.StdEncoding.EncodeToString([]byte(target.User.Username()+":"+password)))
	}
	for _, match := range urlQuery.FindAllStringSubmatch(value.text, -1) {
		if looksSecret(match[1]) {
			decoded, _ := url.QueryUnescape(match[2])
			found = append(found, match[2], decoded)
		}
	}
	return found
}
