package cli

import (
	"testing"

	"github.com/spf13/pflag"
)

func TestPlaceFlags(t *testing.T) {
	for want, args := range map[string][]string{
		``: {"--json"},
		` -c a.yaml -c 'ann'\''s $shop.yaml' --data d`: {"--data=d", "-c", "a.yaml", "--config", "ann's $shop.yaml"},
		` --nats nats://broker:4222`:                   {"--nats", "nats://broker:4222"},
		` --nats URL`:                                  {"--nats", "nats://ann:password@broker"},
	} {
		flags := pflag.NewFlagSet("", pflag.ContinueOnError)
		new(settings).register(flags)
		if err := flags.Parse(args); err != nil {
			t.Fatal(err)
		}
		if got := placeFlags(flags); got != want {
			t.Errorf("%q: got %q, want %q", args, got, want)
		}
	}
}
