package terminal

import (
	"bufio"
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// typeIn presses keys until a text is done.
func typeIn(keys string, history ...string) (string, error) {
	p := &prompting{Out: io.Discard, prompt: "> ", history: append(history, ""), place: len(history)}
	for in := bufio.NewReader(strings.NewReader(keys)); ; {
		k, err := readKey(in)
		done := false
		if err == nil {
			done, err = p.press(k)
		}
		if p.show(); done || err != nil {
			return string(p.text), err
		}
	}
}

func TestEditing(t *testing.T) {
	long := strings.Repeat("word ", 2000)
	for keys, want := range map[string]string{
		"helo\x1b[Dl\r":                             "hello",
		"b\x01a\x05c\r":                             "abc",
		"one two\x17three\r":                        "one three",
		"one two\x1bb\x0b\x7f\r":                    "one",
		"退款吗\x7f\r":                                 "退款",
		"cafe\u0301\x7fé\r":                         "café",
		"oops\x03fine\r":                            "fine",
		"ab\x02\x04\x1b[15~\r":                      "a",
		"a\\\rb\x1b\rc\x1b[A!\r":                    "a\nb!\nc",
		"\x1b[A\x1b[A\x1b[A!\r":                     "first!",
		"new\x1b[A\x1b[B\x1b[B\r":                   "new",
		pasteStart + "a~\r\nb\r" + pasteEnd + "c\r": "a~\nb\nc",
		pasteStart + long + pasteEnd + "\r":         long,
	} {
		if got, err := typeIn(keys, "first", "second"); got != want || err != nil {
			t.Errorf("%.40q: got %.40q, %v, want %.40q", keys, got, err, want)
		}
	}
	for keys, want := range map[string]error{"\x03": ErrInterrupt, "\x04": io.EOF} {
		if _, err := typeIn(keys); !errors.Is(err, want) {
			t.Errorf("%q: got %v", keys, err)
		}
	}
}

func TestADraftIsShownInertAndWrappedByWidth(t *testing.T) {
	d := draftOf("退款\x1b[2J\u202e")
	d.at = 2
	if rows, row, column := d.layout("> ", 6); !slices.Equal(rows, []string{"> 退", "  款\uFFFD", "  [2J", "  \uFFFD"}) || row != 1 || column != 4 {
		t.Errorf("got %q with the cursor at %d, %d", rows, row, column)
	}
}

func FuzzKeys(f *testing.F) {
	f.Add("a\x1b[D\x1b[200~b\x1b[201~\x17\x1b[A\r")
	f.Fuzz(func(_ *testing.T, keys string) { _, _ = typeIn(keys, "old\nlines") })
}

var control = regexp.MustCompile(`\x1b\[(\d*)([A-Z])|(?s:.)`)

// screenOf plays output on a terminal of 80 columns, and returns its rows.
func screenOf(output string) string {
	rows, row, column := []string{""}, 0, 0
	for _, match := range control.FindAllStringSubmatch(output, -1) {
		switch n, _ := strconv.Atoi(match[1]); {
		case match[2] == "A":
			row -= n
		case match[2] == "J":
			rows = append(rows[:row], rows[row][:column])
		case match[0] == "\r":
			column = 0
		case match[0] == "\n":
			rows, row = append(rows, ""), row+1
		default:
			if column == 80 {
				rows, row, column = append(rows, ""), row+1, 0
			}
			rows[row], column = rows[row][:column]+match[0], column+1
		}
	}
	return strings.Join(rows, "\n")
}

func TestAnAreaLeavesOnlyWhatItKept(t *testing.T) {
	lines := rapid.SliceOfN(rapid.SampledFrom([]string{"", "a", "ab", strings.Repeat("x", 80), strings.Repeat("x", 170)}), 0, 30)
	rapid.Check(t, func(t *rapid.T) {
		var drawn, want strings.Builder
		area := Area{Out: &drawn}
		for range 2 {
			for _, draft := range rapid.SliceOfN(lines, 0, 4).Draw(t, "drafts") {
				area.Show(draft)
			}
			kept := lines.Draw(t, "kept")
			area.Keep(kept)
			for _, line := range kept {
				want.WriteString(line + "\r\n")
			}
		}
		if got, want := screenOf(drawn.String()), screenOf(want.String()); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
