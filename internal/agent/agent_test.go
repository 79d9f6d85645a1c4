package agent_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/reel/reel/internal/agent"
	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
)

func catalog(address protocol.Address) (offer protocol.Offer, err error) {
	names, ok := map[string]string{"brain": "", "shop": "lookup refund", "mail": "email", "bank": "refund"}[address.Name]
	if !ok {
		return offer, fmt.Errorf("nobody serves %s", address)
	}
	for name := range strings.FieldsSeq(names) {
		offer.Tools = append(offer.Tools, plugin.ToolInfo{Name: name})
	}
	return offer, nil
}

func TestResolve(t *testing.T) {
	for _, c := range []struct{ tools, approve, want string }{
		{"shop mail", "refund", "shop.lookup shop.refund? mail.email"},
		{"shop mail", "shop", "shop.lookup? shop.refund? mail.email"},
		{"shop", "refnud", `lists "refnud" under approve`},
		{"shop bank", "", `"refund" from both shop and bank`},
		{"absent", "", `nobody serves tool "absent"`},
	} {
		resolved, err := agent.Resolve(&config.Config{}, &config.Agent{Model: "brain", Tools: strings.Fields(c.tools), Approve: strings.Fields(c.approve)}, catalog)
		got := fmt.Sprint(err)
		if err == nil {
			got = ""
			for _, tool := range resolved.Tools {
				got += " " + tool.Plugin + "." + tool.Name + map[bool]string{true: "?"}[tool.Approve]
			}
		}
		if err == nil && got != " "+c.want || !strings.Contains(got, c.want) {
			t.Errorf("tools %q, approve %q: got %q, want %q", c.tools, c.approve, got, c.want)
		}
	}
}

func TestPick(t *testing.T) {
	for _, c := range []struct{ agents, name, want, problem string }{
		{agents: "only", want: "only"},
		{agents: "other default", want: "default"},
		{agents: "other default", name: "other", want: "other"},
		{agents: "only", name: "olny", problem: `no agent "olny"`},
		{agents: "one two", problem: `no agent "default"`},
		{problem: "no agents"},
	} {
		cfg := &config.Config{}
		for name := range strings.FieldsSeq(c.agents) {
			cfg.Agents = append(cfg.Agents, &config.Agent{Name: name})
		}
		got, err := agent.Pick(cfg, c.name)
		if err == nil && got.Name != c.want || err != nil && (c.problem == "" || !strings.Contains(err.Error(), c.problem)) {
			t.Errorf("%+v: got %+v, %v", c, got, err)
		}
	}
}
