package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/archive"
	"github.com/reel/reel/internal/broker"
	"github.com/reel/reel/internal/bus"
	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/internal/node"
	"github.com/reel/reel/internal/render"
	"github.com/reel/reel/internal/retention"
	"github.com/reel/reel/pkg/protocol"
)

// archiveFlags is where sessions are archived, how long they must have been idle, and how they leave the stream.
type archiveFlags struct {
	to, idle  string
	overwrite bool
}

const overwriteUsage = "overwrite archived sessions in the stream's files, so that a later erasure leaves no trace; slow ($REEL_ARCHIVE_OVERWRITE)"

func (f archiveFlags) policy() (policy retention.Policy, err error) {
	if policy.Overwrite, err = strconv.ParseBool(cmp.Or(os.Getenv("REEL_ARCHIVE_OVERWRITE"), "false")); err != nil {
		return policy, usageError("REEL_ARCHIVE_OVERWRITE must be true or false")
	}
	policy.Overwrite = policy.Overwrite || f.overwrite
	if to := cmp.Or(f.to, os.Getenv("REEL_ARCHIVE_TO")); to != "" {
		if policy.To, err = archive.Folder(to); err != nil {
			return policy, usageError("%v", err)
		}
	}
	if f.idle != "" {
		var ok bool
		if policy.After, ok = client.ParseSpan(f.idle); !ok {
			return policy, usageError("%.40q is not a span such as 90m or 30d", f.idle)
		}
	}
	return policy, nil
}

// addRetentionFlags gives serve its flags, and returns what reads them.
func addRetentionFlags(command *cobra.Command) func() (retention.Policy, error) {
	var flags archiveFlags
	command.Flags().StringVar(&flags.to, "archive-to", "", "the kernel's `place` for archives: a folder, or s3://BUCKET/PREFIX ($REEL_ARCHIVE_TO)")
	command.Flags().StringVar(&flags.idle, "archive-after", "", "archive sessions that have been idle for a `span` such as 30d ($REEL_ARCHIVE_AFTER, or never)")
	command.Flags().BoolVar(&flags.overwrite, "archive-overwrite", false, overwriteUsage)
	return func() (retention.Policy, error) {
		flags.idle = cmp.Or(flags.idle, os.Getenv("REEL_ARCHIVE_AFTER"))
		policy, err := flags.policy()
		if err == nil && flags.idle != "" && (policy.To == "" || policy.After == 0) {
			err = usageError("--archive-after needs --archive-to, and a span above zero")
		}
		return policy, err
	}
}

type archiveReport struct {
	Archived []protocol.Archived `json:"archived"`
	Stayed   []protocol.Archived `json:"stayed"`
}

func (a *app) archiveCommand() *cobra.Command {
	var flags archiveFlags
	command := &cobra.Command{
		Use: "archive SESSION...|--idle SPAN", Short: "Move sessions out of the stream, to a folder or a bucket",
		Long: `Archive writes each session to a compressed file, checks that, and only then takes it out of the stream.
The session can still be listed, searched, shown, replayed and resumed. One that runs, waits for a person
or has a call of unknown outcome stays.`,
		Example: `  reel archive --idle 30d --to /srv/reel-archive
  reel archive support-1042 --to s3://my-bucket/reel`,
		RunE: func(cmd *cobra.Command, ids []string) error {
			policy, err := flags.policy()
			if err != nil {
				return err
			}
			order := api.ArchiveOrder{To: policy.To, Overwrite: policy.Overwrite}
			if (flags.idle != "") == (len(ids) > 0) {
				return usageError("name sessions, or else give --idle")
			} else if flags.idle != "" {
				order.IdleSince = time.Now().Add(-policy.After)
			}
			return a.onStored(cmd.Context(), nil, forOperating, func(n *node.Node) error { return a.archive(cmd.Context(), n.Client, distinct(ids), order) })
		},
	}
	command.Flags().StringVar(&flags.to, "to", "", "the `place`: a folder, or s3://BUCKET/PREFIX ($REEL_ARCHIVE_TO, or the kernel's own)")
	command.Flags().StringVar(&flags.idle, "idle", "", "every session that has had no event for a `span` such as 30d")
	command.Flags().BoolVar(&flags.overwrite, "overwrite", false, overwriteUsage)
	return command
}

func (a *app) archive(ctx context.Context, c *client.Client, ids []string, order api.ArchiveOrder) (err error) {
	named := len(ids) > 0
	if !named {
		if ids, err = idleSessions(ctx, c, order.IdleSince); err != nil {
			return err
		}
	}
	var report archiveReport
	var damaged bool
	err = inOrder(ctx, ids, func(id string) (protocol.Archived, error) { return archiveOne(ctx, c, id, order) }, func(result protocol.Archived) error {
		if result.Stays == "" {
			report.Archived = append(report.Archived, result)
		} else {
			report.Stayed, damaged = append(report.Stayed, result), damaged || result.Damaged
		}
		if !a.json {
			fmt.Fprintln(a.out, render.Inert(describeArchived(result)))
		}
		return nil
	})
	if err == nil {
		err = a.afterArchiving(ctx, c, report.Archived)
	}
	if err != nil {
		return err
	}
	if a.json {
		err = a.print(&report)
	} else {
		_, err = fmt.Fprintf(a.out, "%s: %d archived, %d stayed\n", render.Count(len(ids), "session"), len(report.Archived), len(report.Stayed))
	}
	if err == nil && (damaged || named && len(report.Stayed) > 0) {
		return exitFailed
	}
	return err
}

// archiveOne lets a damaged session stay, so that it holds up no other.
func archiveOne(ctx context.Context, c *client.Client, id string, order api.ArchiveOrder) (protocol.Archived, error) {
	result, err := c.Archive(ctx, id, order)
	if refusal, ok := errors.AsType[*protocol.Error](err); ok && refusal.Code == protocol.CodeCorrupt {
		return protocol.Archived{SessionID: id, Stays: refusal.Message, Damaged: true}, nil
	}
	return result, err
}

// idleSessions lists the sessions that are worth asking about, oldest first. That order empties the stream's files soonest.
func idleSessions(ctx context.Context, c *client.Client, since time.Time) (ids []string, _ error) {
	for s, err := range c.Sessions(ctx, protocol.Filter{}) {
		if err != nil {
			return nil, err
		}
		if s.Archive == "" && retention.AtRest(s.Status) && !s.UpdatedAt.After(since) {
			ids = append(ids, s.SessionID)
		}
	}
	slices.Reverse(ids)
	return ids, nil
}

// afterArchiving lets a data directory's recorder and server take in what was done, since both may end with the command.
func (a *app) afterArchiving(ctx context.Context, c *client.Client, archived []protocol.Archived) error {
	const worthWaiting = 256 << 10
	if a.nats != "" || len(archived) == 0 {
		return nil
	}
	size := 0
	for _, result := range archived {
		size += result.Bytes
	}
	if size > worthWaiting {
		bus.Sleep(ctx, broker.CompactEvery+broker.CompactEvery/2)
	}
	_, err := c.List(ctx, protocol.Filter{}, 1)
	return err
}

func describeArchived(result protocol.Archived) string {
	if result.Stays != "" {
		return result.SessionID + " stays: " + result.Stays
	}
	return fmt.Sprintf("%s: %s in %s", result.SessionID, render.Count(int(result.Events), "event"), result.File)
}
