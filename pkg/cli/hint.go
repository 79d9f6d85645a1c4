package cli

import (
	"regexp"
	"strings"

	"github.com/spf13/pflag"
)

// placeFlags returns the flags of this command line that a follow-up command needs, to find the same session and tools.
func placeFlags(flags *pflag.FlagSet) (text string) {
	if flags.Changed("config") {
		configs, _ := flags.GetStringArray("config")
		for _, file := range configs {
			text += " -c " + shellWord(file)
		}
	}
	if dir, _ := flags.GetString("data"); flags.Changed("data") {
		text += " --data " + shellWord(dir)
	}
	if url, _ := flags.GetString("nats"); flags.Changed("nats") {
		if strings.Contains(url, "@") { // it holds credentials
			url = "URL"
		}
		text += " --nats " + shellWord(url)
	}
	return text
}

var plainWord = regexp.MustCompile(`^[\w./:,=+-]+$`)

func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
