package plugin

import (
	"net/http"
	"slices"

	"github.com/reel/reel/pkg/events"
)

// ImageOf returns data as an image, and false if it is not of one of events.ImageTypes.
// It goes by the first bytes, since providers refuse an image whose declared type is wrong.
func ImageOf(data []byte) (events.Image, bool) {
	image := events.Image{MediaType: http.DetectContentType(data), Data: data}
	return image, slices.Contains(events.ImageTypes, image.MediaType)
}
