package provider

import (
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/reel/reel/pkg/events"
)

// DataURL returns an image as a data: URL.
func DataURL(image events.Image) string {
	return "data:" + image.MediaType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
}

// described returns the message with a line of text in place of each image.
func described(m events.Message) *events.Message {
	var text strings.Builder
	text.WriteString(m.Content)
	for _, image := range m.Images {
		if text.Len() > 0 {
			text.WriteByte('\n')
		}
		fmt.Fprintf(&text, "[An image (%s, %d bytes) is left out, because the model cannot be shown it.]", image.MediaType, len(image.Data))
	}
	m.Content, m.Images = text.String(), nil
	return &m
}

// mayBlameImages reports whether a request could have failed for its images. Servers word that in
// too many ways to list, and some, such as llama.cpp, call it an error of their own.
func mayBlameImages(failure *events.Failure) bool {
	return failure.Kind == events.KindInvalidRequest ||
		failure.Kind == events.KindServer && strings.Contains(strings.ToLower(failure.Message), "image")
}
