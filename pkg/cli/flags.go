package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/reel/reel/internal/client"
)

// mayBeEmpty lists the flags for which "" is a value: the embedded server, or a person's text.
var mayBeEmpty = []string{"nats", "reason", "comment", "correction", "message", "result"}

// refuseEmpty keeps a script's unset variable from passing for an absent flag: --user "$WHO" would pick every user's sessions.
func refuseEmpty(flags *pflag.FlagSet) (err error) {
	flags.Visit(func(flag *pflag.Flag) {
		values := []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		switch {
		case len(values) > 0 && !slices.Contains(values, ""), slices.Contains(mayBeEmpty, flag.Name):
		case flag.Name == "session":
			err = client.CheckID("") // which gives the rule
		default:
			err = usageError("--%s is empty: give it a value, or leave it out", flag.Name)
		}
	})
	return err
}

// labelsFlag takes one name=value each time, as it is written. pflag's own map would read commas and quotes as CSV.
type labelsFlag map[string]string

func (l *labelsFlag) Set(text string) error {
	name, value, ok := strings.Cut(text, "=")
	if !ok {
		return errors.New("write it as name=value")
	}
	if *l == nil {
		*l = labelsFlag{}
	}
	(*l)[name] = value
	return nil
}

func (l *labelsFlag) Type() string { return "name=value" }

func (l *labelsFlag) String() string {
	var pairs []string
	for name, value := range *l {
		pairs = append(pairs, name+"="+value)
	}
	slices.Sort(pairs)
	return strings.Join(pairs, " ")
}
