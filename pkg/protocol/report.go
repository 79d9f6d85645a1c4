package protocol

import (
	"encoding/json/jsontext"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/reel/reel/pkg/events"
)

// Report is a worker's request about an attempt. It has one of the members after Nonce,
// is answered with a Receipt, and may be repeated until it is.
type Report struct {
	Ref
	// Nonce is random for each delivery of the work.
	Nonce string `json:"nonce"`

	// Claim asks to run an unsafe call.
	Claim bool `json:"claim,omitzero"`
	// Fetch asks for the work in full.
	Fetch    *Fetch                `json:"fetch,omitzero"`
	Result   *events.ToolResult    `json:"result,omitzero"`
	Response *events.ModelResponse `json:"response,omitzero"`
	Failed   *events.AttemptFailed `json:"failed,omitzero"`
	// Call makes a capability call, or asks how it stands.
	Call *CapabilityRequest `json:"call,omitzero"`
	Emit *Emitted           `json:"emit,omitzero"`
}

// CapabilityRequest is a capability call, made while serving work.
type CapabilityRequest struct {
	// Ordinal counts the attempt's capability calls from 1.
	Ordinal int    `json:"ordinal"`
	Name    string `json:"name"`
	// Route picks among providers in a data directory. Other workers leave it out.
	Route     string         `json:"route,omitzero"`
	Arguments jsontext.Value `json:"arguments"`
}

// Emitted is an event of a plugin's own. It is logged with the type "PLUGIN.name".
type Emitted struct {
	Name string         `json:"name"`
	Data jsontext.Value `json:"data"`
}

// Fetch says which part of a model's context a worker already has.
type Fetch struct {
	Epoch string `json:"epoch,omitzero"`
	Have  int    `json:"have,omitzero"`
}

// Receipt answers a Report. With no error, the report is on disk or the claim is granted.
type Receipt struct {
	Verdict
	Work *Work `json:"work,omitzero"`
	// Result answers a capability call. Until it has one, the worker asks again.
	Result *events.ToolResult `json:"result,omitzero"`
}

// Payload returns the input that the report stands for, or nil. It is limited to what a worker may say.
func (r *Report) Payload() events.Payload {
	switch {
	case r.Claim:
		return &events.ToolStarted{Nonce: r.Nonce}
	case r.Result != nil:
		return Storable(&events.ToolResult{Content: r.Result.Content, Images: r.Result.Images, IsError: r.Result.IsError, Run: r.Result.Run})
	case r.Response != nil && r.Response.Size() > events.MaxValue:
		return &events.AttemptFailed{Attempt: r.Attempt, Request: r.Response.Request, Usage: r.Response.Usage, Run: r.Response.Run, Error: events.Failure{
			Kind: events.KindTooLarge, Message: fmt.Sprintf("the response is %v", events.ErrTooLarge),
		}}
	case r.Response != nil:
		return r.Response
	case r.Failed != nil:
		failed := *r.Failed
		failed.Attempt = r.Attempt
		return &failed
	}
	return nil
}

// Storable returns the result or, if the log cannot hold it, an error result that says why.
func Storable(result *events.ToolResult) *events.ToolResult {
	var problem string
	switch {
	case events.ContentSize(result.Content, result.Images) > events.MaxValue:
		problem = events.ErrTooLarge.Error()
	case !utf8.ValidString(result.Content):
		problem = "not UTF-8 text"
	case slices.ContainsFunc(result.Images, func(image events.Image) bool { return !slices.Contains(events.ImageTypes, image.MediaType) }):
		problem = "an image that is not PNG, JPEG, GIF or WebP"
	default:
		return result
	}
	return &events.ToolResult{Content: "The tool ran, but its result cannot be used: it is " + problem + ".", IsError: true, Run: result.Run}
}

// ReportOf returns the report that gives an input, or nil if the input is not a worker's answer.
func ReportOf(input events.Payload) *Report {
	switch p := input.(type) {
	case *events.ToolResult:
		return &Report{Result: p}
	case *events.CapabilityResult:
		return &Report{Result: (*events.ToolResult)(p)}
	case *events.ModelResponse:
		return &Report{Response: p}
	case *events.AttemptFailed:
		return &Report{Attempt: p.Attempt, Failed: p}
	}
	return nil
}
