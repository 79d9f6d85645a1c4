package console

import (
	"encoding/base64"
	"encoding/json/jsontext"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/reel/reel/pkg/events"
)

const (
	// maxShown is how many bytes of one text a page shows. A download has the rest.
	maxShown = 64 << 10
	// maxInlineImage is the largest image that a page shows.
	maxInlineImage = 2 << 20
)

type integer interface{ ~int | ~int64 | ~uint64 }

// decimal writes a number for a URL, where 0 is left out.
func decimal[N integer](n N) string {
	if n == 0 {
		return ""
	}
	return strconv.FormatInt(int64(n), 10)
}

// grouped writes 1234567 as 1,234,567.
func grouped[N integer](n N) string {
	digits := strconv.FormatInt(int64(n), 10)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// compact writes a quantity in about three digits, such as 12.3k or 0.0412.
func compact(n float64) string {
	unit := ""
	for _, next := range []string{"k", "M", "B", "T"} {
		if n >= 999.5 {
			n, unit = n/1000, next
		}
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(n, 'g', 3, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64) + unit
}

// amount is compact, but for a dash where nothing was measured.
func amount[N int | int64 | float64](n N) string {
	if n == 0 {
		return "–"
	}
	return compact(float64(n))
}

func duration(d time.Duration) string {
	switch {
	case d <= 0:
		return ""
	case d < time.Millisecond:
		return "<1 ms"
	case d < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	case d < time.Minute:
		return compact(d.Seconds()) + " s"
	}
	return d.Round(time.Second).String()
}

func stamp(t time.Time) string { return t.Local().Format("2006-01-02 15:04:05.000 MST") }

func ago(t time.Time) string {
	switch age := time.Since(t); {
	case age < time.Minute:
		return "just now"
	case age < time.Hour:
		return fmt.Sprintf("%.0f min ago", age.Truncate(time.Minute).Minutes())
	case age < 24*time.Hour:
		return fmt.Sprintf("%.0f h ago", age.Truncate(time.Hour).Hours())
	}
	return t.Local().Format("2 Jan 2006")
}

// percent writes a share as an SVG length. The content security policy forbids style attributes, so charts are SVG.
func percent(share float64) string { return strconv.FormatFloat(100*share, 'f', 3, 64) + "%" }

// sentence makes a sentence of an error's message.
func sentence(message string) string {
	first, size := utf8.DecodeRuneInString(message)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + strings.TrimSuffix(message[size:], ".") + "."
}

// clip returns as much of a text as a page shows, and how many bytes are left.
func clip(text string) (shown string, left int) {
	if len(text) <= maxShown {
		return text, 0
	}
	shown = strings.ToValidUTF8(text[:maxShown], "")
	return shown, len(text) - len(shown)
}

// indented lays JSON out, keeping its members' order and its numbers' digits. Any other text is returned as it is.
func indented(text string) (_ string, isJSON bool) {
	value := jsontext.Value(text)
	if kind := value.Kind(); kind != '{' && kind != '[' {
		return text, false
	}
	// Indenting takes room by the square of the depth, so the depth is checked first.
	for decoder := jsontext.NewDecoder(strings.NewReader(text)); ; {
		if _, err := decoder.ReadToken(); err != nil || decoder.StackDepth() > 32 {
			return text, false
		} else if decoder.StackDepth() == 0 {
			break
		}
	}
	if value.Indent(jsontext.WithIndent("  ")) != nil {
		return text, false
	}
	return string(value), true
}

// token is a run of text with the class that colours it.
type token struct{ class, text string }

// highlight splits JSON, which may be cut short, into its names, its strings and what lies between.
func highlight(text string) (tokens []token) {
	for {
		start := strings.IndexByte(text, '"')
		if start < 0 {
			return append(tokens, token{"", text})
		}
		end := start + 1
		for ; end < len(text) && text[end] != '"'; end++ {
			if text[end] == '\\' {
				end++
			}
		}
		end = min(end+1, len(text))
		class := "json-string"
		if strings.HasPrefix(text[end:], ":") {
			class = "json-name"
		}
		tokens, text = append(tokens, token{"", text[:start]}, token{class, text[start:end]}), text[end:]
	}
}

// imageURL returns a logged image as a data URL, or "" if a page does not show it.
func imageURL(image events.Image) string {
	if !slices.Contains(events.ImageTypes, image.MediaType) || len(image.Data) > maxInlineImage {
		return ""
	}
	return "data:" + image.MediaType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
}

// current is the value of aria-current.
func current(is bool) string { return strconv.FormatBool(is) }
