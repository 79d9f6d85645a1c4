package mcp

import (
	"crypto/sha256"
	"encoding/json/v2"
	"fmt"
	"maps"
	"regexp"
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

const maxName = 64

var forbidden = regexp.MustCompile(`[^a-zA-Z0-9_-]`)

// catalog is the server's tools as the model sees them. It does not depend on the order of the
// server's list, so that prompts stay cached and all workers agree.
type catalog struct {
	tools []plugin.ToolInfo
	// original maps the model's names to the server's.
	original map[string]string
	// missing holds the names in the settings that the server does not have.
	missing []string
}

func newCatalog(instance string, s settings, listed []*sdk.Tool) (*catalog, error) {
	byName := map[string]*sdk.Tool{}
	for _, tool := range listed {
		byName[tool.Name] = tool
	}
	c := &catalog{missing: slices.DeleteFunc(slices.Concat(s.Only, s.IdempotentTools), func(name string) bool {
		return byName[name] != nil
	})}
	maps.DeleteFunc(byName, func(name string, _ *sdk.Tool) bool { return s.Only != nil && !slices.Contains(s.Only, name) })

	c.original = rename(instance, slices.Sorted(maps.Keys(byName)))
	for _, name := range slices.Sorted(maps.Keys(c.original)) {
		tool := byName[c.original[name]]
		spec := events.ToolSpec{Name: name, Description: tool.Description, Parameters: []byte(`{"type":"object"}`)}
		if tool.InputSchema != nil {
			var err error
			if spec.Parameters, err = json.Marshal(tool.InputSchema, json.Deterministic(true)); err != nil {
				return nil, fmt.Errorf("schema of %q: %w", tool.Name, err)
			}
		}
		c.tools = append(c.tools, plugin.ToolInfo{ToolSpec: spec, Idempotent: s.idempotent(tool)})
	}
	return c, nil
}

func (s settings) idempotent(tool *sdk.Tool) bool {
	hints := tool.Annotations
	hinted := hints != nil && (hints.ReadOnlyHint || hints.IdempotentHint)
	return s.TrustHints && hinted || slices.Contains(s.IdempotentTools, tool.Name)
}

// rename gives each tool a distinct name that every provider accepts, and maps it to the original.
// Names that fit as they are choose first; one that is too long or taken ends in a hash.
func rename(instance string, tools []string) map[string]string {
	original := make(map[string]string, len(tools))
	free := func(name string) bool {
		_, taken := original[name]
		return !taken && len(name) <= maxName && !forbidden.MatchString(name)
	}
	prefix := forbidden.ReplaceAllString(instance, "_") + "_"
	var awkward []string
	for _, tool := range tools {
		if free(prefix + tool) {
			original[prefix+tool] = tool
		} else {
			awkward = append(awkward, tool)
		}
	}
	for _, tool := range awkward {
		plain := prefix + forbidden.ReplaceAllString(tool, "_")
		name := plain
		for sum := sha256.Sum256([]byte(instance + "_" + tool)); !free(name); sum = sha256.Sum256(sum[:]) {
			suffix := fmt.Sprintf("_%x", sum[:4])
			name = plain[:min(len(plain), maxName-len(suffix))] + suffix
		}
		original[name] = tool
	}
	return original
}
