// Package secret keeps configured secrets out of text that is logged or shown.
package secret

import (
	"cmp"
	"encoding/json/jsontext"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	// Mask stands in for a secret.
	Mask = "[redacted]"
	// MinLength is the length in bytes below which a value is too likely to occur by chance to be redacted.
	MinLength = 8
)

// Set is a growing set of secrets. The zero Set is ready, a nil one stays empty,
// and both are safe for concurrent use.
type Set struct {
	adding sync.Mutex
	// forms holds every spelling of every secret, longest first, so that one inside another leaves no rest.
	forms atomic.Pointer[[]string]
}

// Add adds a secret, without the space around it, unless it is shorter than MinLength.
func (s *Set) Add(value string) {
	value = strings.TrimSpace(value)
	if s == nil || len(value) < MinLength {
		return
	}
	s.adding.Lock()
	defer s.adding.Unlock()
	forms := append(spellings(value), s.all()...)
	slices.SortFunc(forms, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	forms = slices.Compact(forms)
	s.forms.Store(&forms)
}

// Redact replaces each secret in text with Mask, also where it is escaped for JSON or for a URL.
func (s *Set) Redact(text string) string {
	for _, form := range s.all() {
		text = strings.ReplaceAll(text, form, Mask)
	}
	return text
}

func (s *Set) all() []string {
	if s != nil {
		if forms := s.forms.Load(); forms != nil {
			return *forms
		}
	}
	return nil
}

// spellings lists a value as the common encoders write it.
func spellings(value string) []string {
	quoted, _ := jsontext.AppendQuote(nil, value) // invalid UTF-8 is replaced, as an encoder would
	inJSON := string(quoted[1 : len(quoted)-1])
	inGo := strconv.Quote(value) // as errors and text logs quote it
	inQuery := url.QueryEscape(value)
	percent := strings.ReplaceAll(inQuery, "+", "%20")
	return []string{
		value,
		inJSON,
		strings.ReplaceAll(inJSON, "/", `\/`),
		escapeRunes(inJSON, func(r rune) bool { return r >= utf8.RuneSelf }),
		escapeRunes(inJSON, func(r rune) bool { return strings.ContainsRune("<>&", r) }),
		inGo[1 : len(inGo)-1],
		inQuery,
		percent,
		strings.ReplaceAll(percent, "%2F", "/"),
		url.PathEscape(value),
		(&url.URL{Path: value}).EscapedPath(),
		url.User(value).String(),
	}
}

func escapeRunes(text string, escaped func(rune) bool) string {
	var out strings.Builder
	for _, r := range text {
		if !escaped(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}
