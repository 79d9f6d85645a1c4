package sessionlog

import (
	"fmt"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/reel/reel/internal/natstest"
)

func TestABatchTakesLateCommitsOrGoesSingly(t *testing.T) {
	for name, allowed := range map[string]bool{"the server opens it": true, "the server refuses to": false} {
		t.Run(name, func(t *testing.T) {
			log, err := Open(t.Context(), natstest.Start(t).Connect())
			if err != nil {
				t.Fatal(err)
			}
			config := log.stream.CachedInfo().Config
			config.AllowAtomicPublish = allowed
			if _, err := log.js.UpdateStream(t.Context(), config); err != nil {
				t.Fatal(err)
			}
			const early = maxSingles + 1
			commits := make([]*commit, early+3)
			for i := range commits {
				commits[i] = &commit{msg: nats.NewMsg(Subject(fmt.Sprint(i))), lines: fmt.Append(nil, "body ", i), done: make(chan struct{})}
			}
			log.committer.pending = append(log.committer.pending, commits[early:]...)
			log.committer.run(commits[:early:early])

			batches := map[string]int{}
			for i, c := range commits {
				msg, err := log.stream.GetMsg(t.Context(), c.stream)
				if c.err != nil || err != nil {
					t.Fatalf("commit %d: %v, %v", i, c.err, err)
				}
				if stored := newCommit(msg.Subject, msg.Sequence, msg.Header, msg.Data); stored.SessionID != fmt.Sprint(i) || string(stored.body) != string(c.lines) {
					t.Errorf("commit %d was told of %+v", i, stored)
				}
				batches[msg.Header.Get(headerBatch)]++
			}
			if len(batches) != 1 || (batches[""] == 0) != allowed {
				t.Errorf("the commits of each batch: %v", batches)
			}
		})
	}
}
