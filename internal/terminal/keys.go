package terminal

import (
	"bufio"
	"strings"
	"unicode"
)

// action is what a key does.
type action int

const (
	nothing action = iota
	insert
	submit
	interrupt
	endOfInput
	left
	right
	wordLeft
	wordRight
	lineStart
	lineEnd
	up
	down
	eraseLeft
	eraseRight
	eraseWord
	eraseToStart
	eraseToEnd
	clearScreen
)

// bindings holds the keys of readline, by what a terminal sends for them.
var bindings = map[string]action{
	"\r": submit, "\n": submit, "\x03": interrupt, "\x04": endOfInput, "\x0c": clearScreen,
	"\x00": endOfInput, // what becomes of a Ctrl-D that was typed before the terminal was raw or muted
	"\x02": left, "\x1b[D": left, "\x1bOD": left, "\x06": right, "\x1b[C": right, "\x1bOC": right,
	"\x10": up, "\x1b[A": up, "\x1bOA": up, "\x0e": down, "\x1b[B": down, "\x1bOB": down,
	"\x1bb": wordLeft, "\x1b[1;5D": wordLeft, "\x1b[1;3D": wordLeft, "\x1bf": wordRight, "\x1b[1;5C": wordRight, "\x1b[1;3C": wordRight,
	"\x01": lineStart, "\x1b[H": lineStart, "\x1bOH": lineStart, "\x1b[1~": lineStart,
	"\x05": lineEnd, "\x1b[F": lineEnd, "\x1bOF": lineEnd, "\x1b[4~": lineEnd,
	"\x7f": eraseLeft, "\x08": eraseLeft, "\x1b[3~": eraseRight, "\x17": eraseWord, "\x1b\x7f": eraseWord, "\x15": eraseToStart, "\x0b": eraseToEnd,
}

// A terminal that is asked to marks the start and the end of a paste.
const (
	markPastes, leavePastes = "\x1b[?2004h", "\x1b[?2004l"
	pasteStart, pasteEnd    = "\x1b[200~", "\x1b[201~"
)

// key is one press, or one paste.
type key struct {
	action
	text string
}

var lineEndings = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func readKey(in *bufio.Reader) (key, error) {
	sequence, err := readSequence(in)
	switch {
	case err != nil:
		return key{}, err
	case sequence == pasteStart:
		var pasted strings.Builder
		for err == nil && !strings.HasSuffix(pasted.String(), pasteEnd) {
			sequence, err = in.ReadString('~')
			pasted.WriteString(sequence)
		}
		return key{insert, lineEndings.Replace(strings.TrimSuffix(pasted.String(), pasteEnd))}, err
	case sequence == "\x1b\r":
		return key{insert, "\n"}, nil
	case sequence == "\t" || !strings.ContainsFunc(sequence, unicode.IsControl):
		return key{insert, sequence}, nil
	}
	return key{action: bindings[sequence]}, nil
}

// readSequence reads a character, or an escape sequence.
func readSequence(in *bufio.Reader) (string, error) {
	first, _, err := in.ReadRune()
	if err != nil || first != '\x1b' || in.Buffered() == 0 { // a terminal sends a sequence at once, so this is the Escape key
		return string(first), err
	}
	second, _, err := in.ReadRune()
	sequence := []rune{first, second}
	for more := second == '[' || second == 'O'; more && err == nil; {
		var next rune
		next, _, err = in.ReadRune()
		sequence, more = append(sequence, next), next >= ' ' && next < '@' && len(sequence) < 32
	}
	return string(sequence), err
}
