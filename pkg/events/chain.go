package events

import "fmt"

// Record is an event with the bytes that it was read from.
type Record struct {
	Event
	// Line has no line ending.
	Line []byte
}

// Head is the last event of a log. The zero Head is an empty log's.
type Head struct {
	Seq  uint64 `json:"seq"`
	Hash string `json:"hash"`
}

// CorruptError says where a log is damaged.
type CorruptError struct {
	SessionID string `json:"session_id"`
	Seq       uint64 `json:"seq"`
	Reason    string `json:"reason"`
}

func (e *CorruptError) Error() string {
	return fmt.Sprintf("session %s is damaged at seq %d: %s", e.SessionID, e.Seq, e.Reason)
}

// CheckSeq returns a *CorruptError unless e comes straight after the event numbered last, or is a later tombstone.
func CheckSeq(last uint64, e *Event) error {
	switch {
	case e.Seq <= last:
		return &CorruptError{e.SessionID, e.Seq, "two different events have this seq"}
	case e.Seq > last+1 && !e.IsTombstone():
		return &CorruptError{e.SessionID, last + 1, fmt.Sprintf("the event is missing (the next is seq %d)", e.Seq)}
	}
	return nil
}

// CheckEnd returns a *CorruptError if a log cannot end with e.
func CheckEnd(e *Event) error {
	if e.More {
		return &CorruptError{e.SessionID, e.Seq + 1, fmt.Sprintf("the event is missing (it was committed with seq %d)", e.Seq)}
	}
	return nil
}

// Advance moves the head to r, or returns a *CorruptError if r's seq or hash does not follow it.
func (h *Head) Advance(r *Record) error {
	if err := CheckSeq(h.Seq, &r.Event); err != nil {
		return err
	}
	previous := h.Hash
	if tombstone, ok := r.Payload.(*SessionErased); ok && r.Seq > h.Seq+1 {
		previous = tombstone.Previous
	}
	body, written := cutHash(r.Line)
	if hash := chain(previous, body); string(hash[:]) != r.Hash || string(written) != r.Hash {
		return &CorruptError{r.SessionID, r.Seq, "the hash does not match: the line was changed or reformatted"}
	}
	*h = Head{r.Seq, r.Hash}
	return nil
}

// Verify checks the sequence and the hash chain of one whole session.
func Verify(records []Record) error {
	var head Head
	for i := range records {
		if err := head.Advance(&records[i]); err != nil {
			return err
		}
	}
	if len(records) == 0 {
		return nil
	}
	return CheckEnd(&records[len(records)-1].Event)
}
