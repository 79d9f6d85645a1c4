package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/reel/reel/internal/audit"
	"github.com/reel/reel/internal/recorded"
	"github.com/reel/reel/internal/render"
	"github.com/reel/reel/pkg/heads"
	"github.com/reel/reel/pkg/protocol"
)

// verifyFlags is the flags of "reel verify".
type verifyFlags struct {
	heads, keys, anchors  []string
	erased                string
	all, complete, strict bool
}

func (a *app) verifyCommand() *cobra.Command {
	var f verifyFlags
	command := &cobra.Command{
		Use: "verify SESSION|FILE...|--all [--heads DIR --key FILE]", Short: "Check the sequence and the hash chain of sessions, and their signed heads",
		Long: `Verify checks each session's sequence and hash chain, which shows damage and edits. Given a signer's
heads and its public key, it also catches a session that was rewritten with a fresh chain, cut short
or, with --all or --complete, removed. It exits with 1 unless the sessions verify.`,
		Example: "  reel verify --all --heads heads --key audit.pub\n  reel verify export.jsonl --complete --heads heads --key audit.pub",
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := f.check(cmd); err != nil {
				return err
			}
			ledger, err := f.load(args)
			if err != nil {
				return err
			}
			if ledger != nil {
				defer ledger.Close()
			}
			report := audit.NewReport(ledger)
			if f.erased != "" {
				if report.Expected, err = audit.ReadErasures(f.erased); err != nil {
					return err
				}
			}
			return a.withSelection(cmd, args, func(sources []source) error { return a.verify(cmd.Context(), sources, report, &f) })
		},
	}
	addSelectionFlags(command)
	flags := command.Flags()
	flags.StringArrayVar(&f.heads, "heads", nil, "a signer's `folder`, or one file of its heads; may be repeated")
	flags.StringArrayVar(&f.keys, "key", nil, "the `file` of the signer's public key; may be repeated")
	flags.StringArrayVar(&f.anchors, "anchor", nil, "the `digest` that an earlier verify printed, which the heads must still include")
	flags.BoolVar(&f.complete, "complete", false, "the files should hold every session that has a signed head")
	flags.StringVar(&f.erased, "erased", "", "a `file` of the sessions whose erasure was asked for, one id on each line; these and no others must be erased")
	flags.BoolVar(&f.strict, "strict", false, "also fail if any event is not signed yet, or any erasure is not in --erased")
	return command
}

func (f *verifyFlags) check(cmd *cobra.Command) error {
	filter, err := filterOf(cmd)
	filtered := filter != protocol.Filter{}
	switch {
	case err != nil:
		return err
	case (len(f.heads) == 0) != (len(f.keys) == 0):
		return usageError("--heads and --key go together")
	case len(f.heads) == 0 && (f.complete || f.strict || len(f.anchors) > 0):
		return usageError("--anchor, --complete and --strict need --heads and --key")
	case f.complete && filtered:
		return usageError("--complete cannot go with filters")
	}
	f.all, _ = cmd.Flags().GetBool("all")
	f.complete = f.complete || f.all && !filtered && len(f.heads) > 0
	return nil
}

// load returns nil if no heads were given.
func (f *verifyFlags) load(args []string) (*audit.Ledger, error) {
	if len(f.heads) == 0 {
		return nil, nil
	}
	options := audit.Options{Paths: f.heads, Anchors: f.anchors}
	for _, path := range f.keys {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, usageError("%s: %v", path, errors.Unwrap(err))
		}
		key, err := heads.ParsePublicKey(text)
		if err != nil {
			return nil, usageError("%s: %v", path, err)
		}
		options.Keys = append(options.Keys, key)
	}
	if !f.complete && !slices.ContainsFunc(args, isFile) {
		options.Only = args
	}
	return audit.Load(options)
}

func (a *app) verify(ctx context.Context, sources []source, report *audit.Report, f *verifyFlags) error {
	progress := render.NewProgress(a.err, len(sources), "session")
	err := inOrder(ctx, sources, func(s source) (read audit.Session, err error) {
		read.ID = s.id
		read.Records, read.Damage, err = s.events(ctx)
		if read.Partial, _ = errors.AsType[*recorded.Partial](err); read.Partial != nil || protocol.Is(err, protocol.CodeNotFound) && report.IsSigned(s.id) {
			err = nil
		}
		if _, read.Recorded = s.file.(*recorded.Recordings); s.file != nil {
			read.CheckHashes()
		} else if err == nil && read.Erased() {
			var scrubbed bool
			scrubbed, err = s.node.Client.Log.Scrubbed(ctx, s.id)
			read.Remains = !scrubbed
		}
		return read, err
	}, func(read audit.Session) error {
		progress.Add(1)
		return report.Add(read)
	})
	if progress.Close(); err == nil && f.complete {
		err = report.AddMissing()
	}
	if err != nil {
		return err
	}
	if a.json {
		err = a.print(report)
	} else if report.Sessions > 0 {
		err = render.Audit(a.out, report)
	}
	if f.all && err == nil && len(sources) > 0 {
		err = sources[0].node.Client.Log.CheckTruncation(ctx) // whole commits may be gone, which no chain would show
	}
	return cmp.Or(err, gate(report.Sessions, f.failures(report)))
}

// failures counts what keeps a report from passing.
func (f *verifyFlags) failures(report *audit.Report) int {
	count := len(report.Failed) + len(report.Partial) + len(report.Unerased)
	if f.strict || f.erased != "" {
		count += report.Unexpected()
	}
	if signed := report.Heads; signed != nil {
		count += len(signed.Problems)
		if !f.all || report.Verified == 0 { // a log that is in use always has a few sessions that the signer has yet to see
			count += len(signed.Unsigned)
		}
		if f.strict {
			count += signed.NewerSessions
		}
	}
	return count
}
