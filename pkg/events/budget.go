package events

// Budget limits an agent. A turn that has reached a limit fails before its next model call.
type Budget struct {
	Turn    Spend `json:"turn,omitzero" jsonschema:"The limits of each turn."`
	Session Spend `json:"session,omitzero" jsonschema:"The limits of all of a session's turns together."`
}

// Spend is what turns have used, those of their child sessions included. As a limit, a zero means none.
type Spend struct {
	Steps  int      `json:"steps,omitzero" jsonschema:"Model calls."`
	Tokens int64    `json:"tokens,omitzero" jsonschema:"Input and output tokens."`
	Cost   float64  `json:"cost,omitzero" jsonschema:"Money, in the currency of the models' prices."`
	Time   Duration `json:"time,omitzero" jsonschema:"Time from the start of a turn to its end, such as 5m."`
}

// Plus returns the sum of two spends.
func (s Spend) Plus(other Spend) Spend {
	return Spend{s.Steps + other.Steps, s.Tokens + other.Tokens, s.Cost + other.Cost, s.Time + other.Time}
}

// Price is a model's price for a million tokens.
type Price struct {
	Input  float64 `json:"input" jsonschema:"For a million input tokens."`
	Output float64 `json:"output" jsonschema:"For a million output tokens."`
	// Cached is nil if they cost the same as other input.
	Cached *float64 `json:"cached,omitzero" jsonschema:"For a million cached input tokens. The default is the price of input."`
}

// Of returns the cost of a call. A nil price is free.
func (p *Price) Of(usage Usage) float64 {
	if p == nil {
		return 0
	}
	cached := p.Input
	if p.Cached != nil {
		cached = *p.Cached
	}
	// The outer conversions forbid fused multiply-adds, which would round differently from one processor to the next.
	return (float64(float64(usage.Input-usage.Cached)*p.Input) + float64(float64(usage.Cached)*cached) + float64(float64(usage.Output)*p.Output)) / 1e6
}
