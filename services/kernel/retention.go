package kernel

import (
	"cmp"
	"fmt"
	"time"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
)

// answerWithin is how long a command waits for its job, before its sender is told to ask again.
const answerWithin = time.Second

// retain starts to archive or erase a session, or joins the job that an earlier copy of the command started.
func (k *Kernel) retain(command *api.Command, outcome *api.Outcome) error {
	id := command.SessionID
	if !k.share.owns(protocol.Partition(id)) {
		return errMoved
	}
	done := k.jobs.DoChan(fmt.Sprintln(id, command.Archive, command.Erase), func() (any, error) {
		if !k.begin() {
			return nil, errMoved
		}
		defer k.tasks.Done()
		if command.Archive == nil {
			return nil, k.erase(command)
		}
		result, err := k.keeper.Archive(k.ctx, id, *command.Archive)
		return &result, err
	})
	select {
	case result := <-done:
		outcome.Archived, _ = result.Val.(*protocol.Archived)
		return result.Err
	case <-time.After(answerWithin):
		outcome.Pending = true
		return nil
	}
}

func (k *Kernel) erase(command *api.Command) error {
	for _, id := range command.Erase.With {
		if err := events.CheckSessionID(id); err != nil {
			return protocol.Errorf(protocol.CodeInvalid, "%v", err)
		}
	}
	return k.keeper.Erase(k.ctx, command.SessionID, cmp.Or(command.Actor, session.Actor), command.Erase.With)
}

// Term implements retention.Sessions.
func (k *Kernel) Term(partition int) uint64 { return k.share.terms[partition].Load() }

// Seize implements retention.Sessions.
func (k *Kernel) Seize(id string, commit func() error) error {
	e := k.acquire(id)
	defer k.release(e)
	if err := commit(); err != nil {
		return err
	}
	for _, w := range e.watches {
		if w.Kind != session.KindChild {
			_ = k.Bus.Publish(w.Abort(), w.ref(id))
		}
	}
	k.unwatchAll(e)
	k.tellEveryModelToForget(id)
	e.Snapshot = nil
	if err := k.load(e); err != nil || !e.State.Erased {
		return err
	}
	k.tellListeners(e, events.Erased, len(e.State.Ended))
	return nil
}

// tellEveryModelToForget tells them all, since the session can no longer say which it has used.
func (k *Kernel) tellEveryModelToForget(id string) {
	told := map[string]bool{}
	for _, w := range k.roster.Workers() {
		if w.Kind == plugin.KindModel && !told[w.Name] {
			told[w.Name] = true
			k.tellModelToForget(w.Name, id)
		}
	}
}
