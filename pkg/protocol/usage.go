package protocol

import (
	"math"
	"slices"
	"strings"

	"github.com/reel/reel/pkg/events"
)

// Dimension is something that usage is grouped by: one of the constants, or "label:NAME".
type Dimension string

// The dimensions that take no name.
const (
	ByUser  Dimension = "user"
	ByAgent Dimension = "agent"
	ByModel Dimension = "model"
	ByDay   Dimension = "day"
)

// Label returns the name of the label that the dimension stands for, or "".
func (d Dimension) Label() string {
	if name, ok := strings.CutPrefix(string(d), "label:"); ok {
		return name
	}
	return ""
}

// ParseDimensions reads lists such as "user,day". One that is named twice counts once.
func ParseDimensions(lists []string) (by []Dimension, err error) {
	for name := range strings.SplitSeq(strings.Join(lists, ","), ",") {
		switch d := Dimension(strings.TrimSpace(name)); {
		case d == "" || slices.Contains(by, d):
		case d == ByUser || d == ByAgent || d == ByModel || d == ByDay || d.Label() != "":
			by = append(by, d)
		default:
			return nil, Errorf(CodeInvalid, "usage cannot be grouped by %.40q: use user, agent, model, day or label:NAME", d)
		}
	}
	return by, nil
}

// Tally is what some sessions have used.
type Tally struct {
	Sessions   int          `json:"sessions"`
	Turns      int          `json:"turns"`
	ModelCalls int          `json:"model_calls"`
	ToolCalls  int          `json:"tool_calls"`
	Usage      events.Usage `json:"usage"`
	// Cost is by the prices that were configured at the time.
	Cost float64 `json:"cost"`
}

// Add adds other to t. Cost is kept to nine decimals, so that the order of additions makes no difference.
func (t *Tally) Add(other Tally) {
	t.Sessions += other.Sessions
	t.Turns += other.Turns
	t.ModelCalls += other.ModelCalls
	t.ToolCalls += other.ToolCalls
	t.Usage.Add(other.Usage)
	t.Cost = (math.Round(t.Cost*1e9) + math.Round(other.Cost*1e9)) / 1e9
}

// UsageRow is the tally of one group.
type UsageRow struct {
	// Group has a value for each dimension. It is "" for sessions that have no user, or lack the label.
	Group map[Dimension]string `json:"group"`
	Tally
}

// UsageReport is usage by group, in the order of the groups' values.
type UsageReport struct {
	By   []Dimension `json:"by"`
	Rows []UsageRow  `json:"rows"`
	// Total counts a session once, however many groups it is in.
	Total Tally `json:"total"`
}
