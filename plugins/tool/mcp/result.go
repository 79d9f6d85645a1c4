package mcp

import (
	"bytes"
	"cmp"
	stdjson "encoding/json" // the SDK keeps exact numbers in this package's Number
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

// render turns a result into text and images. The text is never empty, since a model takes that for a failure and tries again.
func render(result *sdk.CallToolResult) (plugin.ToolResult, error) {
	if result.NeedsInput() {
		return plugin.ToolResult{Content: "the tool did not finish: its server asked for input that reel cannot give", IsError: true}, nil
	}
	var parts []string
	var images []events.Image
	for _, content := range result.Content {
		if image, ok := plugin.ImageOf(dataOf(content)); ok {
			images = append(images, image)
			parts = append(parts, fmt.Sprintf("[image: %s, %d bytes]", image.MediaType, len(image.Data)))
		} else if text := describe(content); text != "" {
			parts = append(parts, text)
		}
	}
	if result.StructuredContent != nil {
		encoded, err := stdjson.Marshal(result.StructuredContent)
		if err != nil {
			return plugin.ToolResult{}, err
		}
		structured := normal(encoded)
		if string(structured) != "null" && !slices.ContainsFunc(parts, copyOf(structured)) {
			parts = append(parts, string(structured))
		}
	}
	switch {
	case len(parts) > 0:
		return plugin.ToolResult{Content: strings.Join(parts, "\n"), Images: images, IsError: result.IsError}, nil
	case result.IsError:
		return plugin.ToolResult{Content: "[the tool failed and gave no reason]", IsError: true}, nil
	}
	return plugin.ToolResult{Content: "[the tool succeeded and returned no content]"}, nil
}

// dataOf returns the bytes of content that may be an image.
func dataOf(content sdk.Content) []byte {
	if image, ok := content.(*sdk.ImageContent); ok {
		return image.Data
	}
	if embedded, ok := content.(*sdk.EmbeddedResource); ok && embedded.Resource != nil {
		return embedded.Resource.Blob
	}
	return nil
}

func describe(content sdk.Content) string {
	switch c := content.(type) {
	case *sdk.TextContent:
		return c.Text
	case *sdk.ImageContent:
		return unshown("image", c.MIMEType, c.Data)
	case *sdk.AudioContent:
		return unshown("audio", c.MIMEType, c.Data)
	case *sdk.ResourceLink:
		return strings.TrimSpace(fmt.Sprintf("[link to %s: %s] %s", c.Name, c.URI, c.Description))
	case *sdk.EmbeddedResource:
		if r := c.Resource; r != nil && r.Blob != nil {
			return unshown("resource "+r.URI, r.MIMEType, r.Blob)
		} else if r != nil {
			return fmt.Sprintf("[resource %s]\n%s", r.URI, r.Text)
		}
	}
	return "[content of a kind that cannot be shown]"
}

func unshown(what, mimeType string, data []byte) string {
	return fmt.Sprintf("[%s: %s, %d bytes, not shown]", what, cmp.Or(mimeType, "unknown type"), len(data))
}

// copyOf returns a test for text that already says what structured does. Servers repeat it as JSON,
// or wrap their text in an object of one member.
func copyOf(structured jsontext.Value) func(text string) bool {
	var wrapper map[string]string
	if json.Unmarshal(structured, &wrapper) != nil || len(wrapper) != 1 {
		wrapper = nil
	}
	return func(text string) bool {
		for _, wrapped := range wrapper {
			if wrapped == text {
				return true
			}
		}
		return bytes.Equal(normal([]byte(text)), structured)
	}
}

// normal compacts JSON and sorts its members, leaving numbers as they are. Other text is unchanged.
func normal(value jsontext.Value) jsontext.Value {
	_ = value.Format(jsontext.ReorderRawObjects(true))
	return value
}
