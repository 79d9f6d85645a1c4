package cli

import (
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/reel/reel/internal/secret"
)

func TestTheNATSFlagOverridesItsVariable(t *testing.T) {
	t.Setenv("REEL_NATS", "nats://fleet")
	for args, want := range map[string]string{"": "nats://fleet", "--nats=nats://other": "nats://other", "--nats=": ""} {
		var s settings
		flags := pflag.NewFlagSet("reel", pflag.ContinueOnError)
		s.register(flags)
		if err := flags.Parse(strings.Fields(args)); err != nil {
			t.Fatal(err)
		}
		if err := s.check(new(secret.Set)); err != nil || s.nats != want {
			t.Errorf("with %q the URL is %q, want %q: %v", args, s.nats, want, err)
		}
	}
}
