package access

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Pass returns text that stands for the token, for one purpose and until a time. The secret
// signs it, so whoever has the token can check it, and replacing the secret voids it.
func (t *Token) Pass(purpose string, until time.Time) string {
	mac := hmac.New(sha256.New, []byte(t.Secret))
	fmt.Fprintf(mac, "%q %q %d", purpose, t.Name, until.Unix())
	return strconv.FormatInt(until.Unix(), 36) + "." + base64.RawURLEncoding.EncodeToString(mac.Sum(nil)[:24])
}

// FindByPass returns the token that a pass stands for, or nil if it is forged, for another purpose or out of date.
func FindByPass(tokens []Token, purpose, pass string, now time.Time) *Token {
	text, _, _ := strings.Cut(pass, ".")
	until, err := strconv.ParseInt(text, 36, 64)
	if err != nil || until <= now.Unix() {
		return nil
	}
	return match(tokens, pass, func(t *Token) string { return t.Pass(purpose, time.Unix(until, 0)) })
}
