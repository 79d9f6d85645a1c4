// Package mock is the model and the tool of every benchmark. Neither keeps any state:
// a session's prompt says what the model is to do, and its reply proves that it saw every result.
package mock

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash/crc64"
	"math/rand/v2"
	"strconv"
	"time"
)

// Order is what a prompt asks of the model.
type Order struct {
	ID string
	// Steps is how many times it calls the tool, each for Size bytes.
	Steps, Size int
	// Delay is how long it takes over each response.
	Delay time.Duration
	// Tokens, if not 0, has it stream that many in place of all else.
	Tokens int
}

const (
	orderStart  = "order "
	orderFormat = orderStart + "%s steps=%d size=%d delay=%d tokens=%d."
)

// Prompt returns the user's message.
func (o Order) Prompt() string {
	return fmt.Sprintf(orderFormat, o.ID, o.Steps, o.Size, o.Delay, o.Tokens)
}

// findOrder reads the order in a request's first message.
func findOrder(body []byte) (o Order, err error) {
	start := bytes.Index(body, []byte(`"`+orderStart))
	if start < 0 {
		return o, errors.New("no message holds an order")
	}
	_, err = fmt.Fscanf(bytes.NewReader(body[start+1:]), orderFormat, &o.ID, &o.Steps, &o.Size, &o.Delay, &o.Tokens)
	return o, err
}

func (o Order) key(step int) string { return o.ID + "-" + strconv.Itoa(step) }

// Arguments returns those of a step's tool call. Steps count from 0.
func (o Order) Arguments(step int) string {
	return fmt.Sprintf(`{"key":"%s","size":%d}`, o.key(step), o.Size)
}

// Result returns the tool's answer in a step.
func (o Order) Result(step int) string { return string(lookup(o.key(step), o.Size)) }

// Reply returns the model's last words, if every result has reached it intact and in order.
func (o Order) Reply() string {
	results := make([]string, o.Steps)
	for step := range results {
		results[step] = o.Result(step)
	}
	return reply(results)
}

func reply(results []string) string {
	digest := sha256.New()
	for _, result := range results {
		fmt.Fprintln(digest, result)
	}
	return fmt.Sprintf("Saw %d results: %x", len(results), digest.Sum(nil))
}

var crcTable = crc64.MakeTable(crc64.ECMA)

// lookup returns a JSON object of that size, whose text follows from the key. An eighth of
// its words are numbers and ids that hardly repeat, which is the hard case for a search index.
func lookup(key string, size int) []byte {
	const end = `"}`
	random := rand.NewPCG(crc64.Checksum([]byte(key), crcTable), 0)
	text := fmt.Appendf(make([]byte, 0, size+16), `{"key":"%s","text":"`, key)
	length := max(len(text), size-len(end))
	for ; len(text) < length; text = append(text, ' ') {
		draw := random.Uint64()
		switch kind, value := draw>>60, draw&(1<<48-1); kind {
		case 0:
			text = strconv.AppendUint(text, value, 16)
		case 1:
			text = strconv.AppendUint(text, value%1e6, 10)
		default:
			text = append(text, Words[value%uint64(len(Words))]...)
		}
	}
	return append(text[:length], end...)
}

// Words is the made-up vocabulary of the tool's results.
var Words = makeWords(16 << 10)

func makeWords(count int) []string {
	sounds := []string{"bcdfghklmnprstvw", "aeiou"}
	random, words := rand.New(rand.NewPCG(0, 0)), make([]string, count)
	for i := range words {
		for position := range 3 + random.IntN(6) {
			letters := sounds[(i+position)%2]
			words[i] += string(letters[random.IntN(len(letters))])
		}
	}
	return words
}
