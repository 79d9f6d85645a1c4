//go:build unix

package e2e

import (
	"testing"

	"github.com/reel/reel/test/harness"
)

func TestAWaitingTurnOutlivesItsModelsKey(t *testing.T) {
	t.Parallel()
	site, provider := harness.NewSite(t), harness.NewProvider(t, harness.Obey)
	pay := harness.NewTool(t, "pay", harness.Returns("paid"))
	configure := func(key string) {
		site.Write("reel.yaml", harness.Config(harness.With(provider, "api_key: "+key), pay)+"    approve: [pay]\n")
	}
	configure("the-old-key")
	site.Run("run", "--session", "s", "call pay {}").Expect(3)
	configure("the-new-key")
	equal(t, "the reply", site.Run("approve", "s", "--json").Expect(0).Turn().Reply, "paid")
	equal(t, "the key", provider.Arrivals()[1].Header.Get("Authorization"), "Bearer the-new-key")
	equal(t, "payments", pay.Count(), 1)
	site.Audit()
}
