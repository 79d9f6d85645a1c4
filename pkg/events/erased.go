package events

// SessionErased is a tombstone: the last event of a session whose content was erased, and the only one that is kept.
// It stands for all the events before it, so a reader may meet it at any earlier seq.
type SessionErased struct {
	// Previous is the hash of the event before it, which it is chained on.
	Previous string `json:"previous"`
}

// IsTombstone reports whether the event says that its session was erased.
func (e *Event) IsTombstone() bool {
	_, is := e.Payload.(*SessionErased)
	return is
}
