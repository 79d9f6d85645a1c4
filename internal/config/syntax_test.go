package config

import (
	"fmt"
	"math"
	"strings"
	"testing"
)

const nested = `a:
- x: 1
  y:
  z: |
    - not: an entry
    k: v
- - 1
  - 2
  -
  - {p: 1,
     q: [2, 3]}
- "quoted
  text"
&k b: &v
  one: 1 # comment
  "two": !!str 2
  three: plain
    text
? c
: *v
d:
  <<: *v
  e:
  - 1
  - 2
  f: >
    folded
g: end
`

// inPieces returns the first document as JSON, parsed with pieces of that length.
func inPieces(text string, length int) (string, error) {
	file, err := parseSyntax(text, length)
	if err != nil || len(file.Docs) == 0 || file.Docs[0].Body == nil {
		return "", err
	}
	b := &treeBuilder{room: new(maxSize), anchors: map[string]anchor{}}
	root, err := b.build(file.Docs[0].Body)
	if err != nil {
		return "", err
	}
	document, _ := new(converter).convert(root, place{verbatim: true})
	return string(document), nil
}

func TestPiecesJoinIntoTheWhole(t *testing.T) {
	for _, text := range []string{sample, nested} {
		whole, err := inPieces(text, math.MaxInt)
		if err != nil {
			t.Fatal(err)
		}
		for length := 1; length <= 4; length++ {
			if got, err := inPieces(text, length); got != whole {
				t.Errorf("in pieces of %d: %v\n got %s\nwant %s", length, err, got, whole)
			}
		}
	}
}

func manyPlugins(count int) string {
	var text strings.Builder
	text.WriteString("plugins:\n")
	for i := range count {
		fmt.Fprintf(&text, "  p%d:\n    use: llm\n", i)
	}
	return text.String()
}

func TestLongMappings(t *testing.T) {
	text := manyPlugins(3 * pieceLength)
	if cfg := (files{"reel.yaml": text + "agents: {a: {model: p599}}"}).mustLoad(t); len(cfg.Plugins) != 600 || len(cfg.Agents) != 1 {
		t.Errorf("%d plugins and %d agents", len(cfg.Plugins), len(cfg.Agents))
	}
	_, err := files{"reel.yaml": text + "  p0: {use: llm}"}.load(t)
	wantFault(t, err, `reel.yaml:1202: duplicate key "p0": it is also on line 2`)
}

func BenchmarkParse(b *testing.B) {
	for _, count := range []int{1000, 100_000} {
		data := []byte(manyPlugins(count))
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				if _, err := parseYAML("reel.yaml", data, new(maxSize)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
