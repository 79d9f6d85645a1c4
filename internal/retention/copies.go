package retention

import (
	"context"
	"errors"

	"github.com/reel/reel/internal/archive"
	"github.com/reel/reel/internal/datadir"
	"github.com/reel/reel/internal/sessionlog"
	"github.com/reel/reel/pkg/protocol"
)

// A copy of a data directory names the same archives as its original, which has no other record of those sessions.
// So each archive says which directory wrote it, and only that one replaces it.

// claim makes a new archive the kernel's own, and returns the earlier file that may go once its stub is committed.
func (k *Keeper) claim(pack *sessionlog.Pack) (replaces string, err error) {
	if k.DataDir != "" {
		pack.Stub.Archive.Owner, err = datadir.Place(k.DataDir)
	}
	if owner := pack.Earlier.Owner; owner != "" && !datadir.Same(k.DataDir, owner) {
		pack.Stub.Borrowed = append(pack.Stub.Borrowed, pack.Earlier)
		return "", err
	}
	return pack.Earlier.File, err
}

// refuseBorrowed stops an erasure that would have to take an archive from another data directory, or else leave it.
func (k *Keeper) refuseBorrowed(ctx context.Context, ids []string) error {
	if k.DataDir == "" {
		return nil
	}
	for _, id := range ids {
		stub, err := k.Log.Replacement(ctx, id, 0)
		if err != nil && !errors.Is(err, sessionlog.ErrUnanchored) {
			return err
		}
		for _, held := range stub.Stub.Files() {
			original := datadir.Original(k.DataDir, held.Owner)
			if original == "" {
				continue
			}
			if _, err := archive.Of(held.File).Read(ctx, held.File, 0, 1); !errors.Is(err, archive.ErrMissing) {
				return protocol.Errorf(protocol.CodeInvalid, "session %s cannot be erased from this copy of the data directory %s, which needs the archive %s: "+
					"erase it there first, or remove that directory", id, original, held.File)
			}
		}
	}
	return nil
}
