package cli

import (
	"io"
	"strings"

	"github.com/spf13/cobra"
)

// bashFallbacks replaces what cobra's script takes from the package bash-completion, which containers and macOS lack.
const bashFallbacks = `
__reel_init_completion() {
    local line=${COMP_LINE:0:COMP_POINT}
    COMPREPLY=()
    IFS=$' \t' read -ra words <<<"$line"
    [[ $line == *[[:space:]] ]] && words+=("")
    cword=$((${#words[@]} - 1))
    cur=${words[cword]}
}

# With no reply, bash itself offers files.
__reel_filedir() {
    if declare -F _filedir >/dev/null; then _filedir "$@"; fi
}
`

// standAloneInBash makes "completion bash" write a script that needs nothing but bash.
func standAloneInBash(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	completion.Args = cobra.ArbitraryArgs
	completion.RunE = func(*cobra.Command, []string) error { // cobra would write its help in place of a script, and exit with 0
		return usageError("completion needs one of bash, zsh, fish and powershell")
	}
	bash, _, _ := root.Find([]string{"completion", "bash"})
	bash.Long = `Writes the completion script for bash. To load it in every shell, add this line to ~/.bashrc:

  source <(reel completion bash)`
	bash.RunE = func(cmd *cobra.Command, _ []string) error {
		plain, _ := cmd.Flags().GetBool("no-descriptions")
		var script strings.Builder
		if err := root.GenBashCompletionV2(&script, !plain); err != nil {
			return err
		}
		_, err := io.WriteString(cmd.OutOrStdout(), strings.ReplaceAll(script.String(), "_filedir", "__reel_filedir")+bashFallbacks)
		return err
	}
}
