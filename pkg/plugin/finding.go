package plugin

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
)

// ParseFinding reads a probe's answer. A result that is not a string is taken as JSON text.
func ParseFinding(data []byte) (Finding, error) {
	var answer struct {
		Outcome string         `json:"outcome"`
		Result  jsontext.Value `json:"result"`
	}
	err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), &answer)
	if err != nil || answer.Outcome != Succeeded && answer.Outcome != Failed && answer.Outcome != "unknown" {
		return Finding{}, errors.New(`a probe must answer with a JSON object whose "outcome" is succeeded, failed or unknown`)
	}
	finding := Finding{Outcome: answer.Outcome}
	if json.Unmarshal(answer.Result, &finding.Result) != nil {
		finding.Result = string(answer.Result)
	}
	return finding, nil
}
