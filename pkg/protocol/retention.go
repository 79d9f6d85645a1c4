package protocol

// Archived says what came of archiving a session.
type Archived struct {
	SessionID string `json:"session_id"`
	// File holds the session's events, in that many bytes.
	File   string `json:"file,omitzero"`
	Events uint64 `json:"events,omitzero"`
	Bytes  int    `json:"bytes,omitzero"`
	// Stays says why the session was not archived, and Damaged that the reason is its log's.
	Stays   string `json:"stays,omitzero"`
	Damaged bool   `json:"damaged,omitzero"`
}

// EraseRequest names one session or one user, whose sessions are erased with their children and forks.
type EraseRequest struct {
	SessionID string `json:"session_id,omitzero"`
	User      string `json:"user,omitzero"`
	// DryRun only lists what would be erased.
	DryRun bool `json:"dry_run,omitzero"`
}

// Erasure lists what an EraseRequest covers.
type Erasure struct {
	// Sessions has each child and fork before the session that it comes from.
	Sessions []string `json:"sessions"`
	// Kept lists the sessions that stay although they hold some of the same text: a child's parent, or a fork's.
	Kept []string `json:"kept"`
	// Purged lists the sessions whose bytes may stay in NATS's files, since they were archived by a purge.
	Purged []string `json:"purged"`
	// Erased says that it is done.
	Erased bool `json:"erased"`
}
