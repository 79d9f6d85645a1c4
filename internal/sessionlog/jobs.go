package sessionlog

import (
	"context"
	"encoding/json/v2"
	"errors"

	"github.com/nats-io/nats.go/jetstream"
)

// JobStream holds a Job for as long as it is unfinished. The first one creates it.
const JobStream = "REEL_JOBS"

// EverySession stands for any session's id in Jobs.
const EverySession = "*"

const jobSubject = "reel.job."

// Job is the note that an archiving or an erasure has begun. After a crash, it is how the rest is found.
type Job struct {
	SessionID string `json:"session_id"`
	// ErasedBy is set for an erasure: the actor of the tombstone.
	ErasedBy string `json:"erased_by,omitzero"`

	// An archiving writes the session through the commit Last to File, under the place To.
	Last uint64 `json:"last,omitzero"`
	To   string `json:"to,omitzero"`
	File string `json:"file,omitzero"`
	// Replaces is the session's archive before it.
	Replaces string `json:"replaces,omitzero"`
	// Overwrite says that its commits go by Log.Overwrite, and not by Log.Purge.
	Overwrite bool `json:"overwrite,omitzero"`

	sequence uint64
}

// BeginJobs stores the notes of jobs.
func (l *Log) BeginJobs(ctx context.Context, jobs ...*Job) error {
	if _, err := l.ensure(ctx, JobStream, jobSubject+"*"); err != nil {
		return err
	}
	for _, job := range jobs {
		data, err := json.Marshal(job)
		if err != nil {
			return err
		}
		ack, err := l.js.Publish(ctx, jobSubject+job.SessionID, data)
		if err != nil {
			return err
		}
		job.sequence = ack.Sequence
	}
	return nil
}

// Jobs returns a session's unfinished jobs, oldest first.
func (l *Log) Jobs(ctx context.Context, id string) (jobs []*Job, _ error) {
	stream, err := l.js.Stream(ctx, JobStream)
	for after := uint64(0); err == nil; {
		var msg *jetstream.RawStreamMsg
		if msg, err = stream.GetMsg(ctx, after+1, jetstream.WithGetMsgSubject(jobSubject+id)); err == nil {
			job := &Job{sequence: msg.Sequence}
			jobs, after, err = append(jobs, job), msg.Sequence, json.Unmarshal(msg.Data, job)
		}
	}
	if unreadable(err) || errors.Is(err, jetstream.ErrStreamNotFound) {
		return jobs, nil
	}
	return nil, err
}

// EndJob removes a job's note, if it is still there.
func (l *Log) EndJob(ctx context.Context, job *Job) error {
	stream, err := l.js.Stream(ctx, JobStream)
	if err != nil {
		return err
	}
	if err = stream.DeleteMsg(ctx, job.sequence); err != nil {
		if _, again := stream.GetMsg(ctx, job.sequence); unreadable(again) {
			return nil
		}
	}
	return err
}
