package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reel/reel/internal/render"
	"github.com/reel/reel/pkg/heads"
)

func (a *app) keygenCommand() *cobra.Command {
	return &cobra.Command{
		Use: "keygen NAME", Short: "Make a key pair for signed heads: NAME.key and NAME.pub", Args: cobra.ExactArgs(1),
		Long: `Keygen writes an Ed25519 pair in PEM. A "signer" observer takes the private key,
and "reel verify --key" the public one. It never replaces a file.`,
		Example: "  reel keygen audit",
		RunE:    func(_ *cobra.Command, args []string) error { return a.keygen(strings.TrimSuffix(args[0], ".key")) },
	}
}

func (a *app) keygen(name string) error {
	made := struct {
		Private string `json:"private"`
		Public  string `json:"public"`
	}{name + ".key", name + ".pub"}
	private, public, err := heads.NewKeys()
	if err != nil {
		return err
	}
	if err := createFile(made.Private, private, 0o600); err != nil {
		return err
	}
	if err := createFile(made.Public, public, 0o644); err != nil {
		return errors.Join(err, os.Remove(made.Private))
	}
	if a.json {
		return a.print(&made)
	}
	_, err = fmt.Fprintf(a.out, "%s is the signer's private key: keep it secret.\n%s is the public key, for reel verify --key.\n",
		render.Inert(made.Private), render.Inert(made.Public))
	return err
}

// createFile writes a file that does not exist yet.
func createFile(path string, data []byte, mode fs.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return usageError("cannot create %s: %v", path, errors.Unwrap(err))
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		_ = os.Remove(path)
	}
	return err
}
