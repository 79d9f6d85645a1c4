package client

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
)

// maxName bounds a key, a user and each label.
const maxName = 256

// maxImages bounds the images of one message.
const maxImages = 100

// CheckID refuses a session id that cannot be stored.
func CheckID(id string) error {
	if err := events.CheckSessionID(id); err != nil {
		return protocol.Errorf(protocol.CodeInvalid, "%v", err)
	}
	return nil
}

// check refuses a command whose id or text cannot be stored.
func check(command *api.Command) (err error) {
	switch {
	case command.Approval != nil:
		err = checkText("the reason", command.Approval.Reason)
	case command.Settle != nil:
		err = checkText("the result", command.Settle.Content)
	case command.Fork != nil && command.Fork.Result != nil:
		err = checkText("the result", command.Fork.Result.Content)
	}
	return cmp.Or(CheckID(command.SessionID), err)
}

func checkText(what, text string) error {
	switch {
	case len(text) > events.MaxValue:
		return protocol.Errorf(protocol.CodeTooLarge, "%s is %v", what, events.ErrTooLarge)
	case !utf8.ValidString(text):
		return protocol.Errorf(protocol.CodeInvalid, "%s is not UTF-8 text", what)
	}
	return nil
}

// Check returns why the message would be refused in any session, or nil.
func (m *Message) Check() error {
	switch {
	case events.ContentSize(m.Content, m.Images) > events.MaxValue:
		return protocol.Errorf(protocol.CodeTooLarge, "the message is %v", events.ErrTooLarge)
	case m.historySize() > events.MaxValue:
		return protocol.Errorf(protocol.CodeTooLarge, "the history is %v", events.ErrTooLarge)
	case strings.TrimSpace(m.Content) == "" && len(m.Images) == 0:
		return protocol.Errorf(protocol.CodeInvalid, "the message is empty")
	case len(m.Images) > maxImages:
		return protocol.Errorf(protocol.CodeInvalid, "a message may have at most %d images", maxImages)
	case len(m.Labels) > 64:
		return protocol.Errorf(protocol.CodeInvalid, "a session may have at most 64 labels")
	}
	err := cmp.Or(checkText("the message", m.Content), CheckMode(m.Mode), checkImages(m.Images), checkName("the idempotency key", m.Key), checkName("the user", m.User))
	if _, nameless := m.Labels[""]; nameless {
		return protocol.Errorf(protocol.CodeInvalid, "a label needs a name")
	}
	for name, value := range m.Labels {
		err = cmp.Or(err, checkName("a label", name), checkName("a label", value))
	}
	return err
}

func (m *Message) historySize() (size int) {
	prior := cmp.Or(m.Prior, &events.Prior{})
	for _, message := range slices.Concat(prior.Messages, m.Steps) {
		size += message.Size()
	}
	return size + len(prior.System)
}

// CheckMode refuses a mode that does not exist.
func CheckMode(mode events.Mode) error {
	switch mode {
	case "", events.ModeQueue, events.ModeSteer, events.ModeInterrupt, events.ModeReject:
		return nil
	}
	return protocol.Errorf(protocol.CodeInvalid, "mode %.40q is not one of queue, steer, interrupt and reject", mode)
}

func checkImages(images []events.Image) error {
	for i, image := range images {
		if found, ok := plugin.ImageOf(image.Data); !ok {
			return protocol.Errorf(protocol.CodeInvalid, "image %d is not a PNG, JPEG, GIF or WebP", i+1)
		} else if found.MediaType != image.MediaType {
			return protocol.Errorf(protocol.CodeInvalid, "image %d is %s, but its media_type is %.40q", i+1, found.MediaType, image.MediaType)
		}
	}
	return nil
}

func checkName(what, value string) error {
	if len(value) > maxName || !utf8.ValidString(value) {
		return protocol.Errorf(protocol.CodeInvalid, "%s must be UTF-8 text of at most %d bytes", what, maxName)
	}
	return nil
}

// CheckFeedback returns why feedback would be refused in any session, or nil.
func CheckFeedback(f *events.Feedback) error {
	switch {
	case f.Rating == nil && strings.TrimSpace(f.Comment+f.Correction) == "":
		return protocol.Errorf(protocol.CodeInvalid, "the feedback is empty: give a rating, a comment or a correction")
	case f.Rating != nil && (math.IsNaN(*f.Rating) || math.Abs(*f.Rating) > 1):
		return protocol.Errorf(protocol.CodeInvalid, "the rating must be from -1 to 1, and is %g", *f.Rating)
	}
	return checkText("the feedback", f.Comment+"\n"+f.Correction)
}
