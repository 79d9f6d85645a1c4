package broker

import "testing"

// No client can ask a server for this setting, so the test looks inside.
func TestTheEmbeddedServerSyncsBeforeItAcknowledges(t *testing.T) {
	b, err := Connect(Options{DataDir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer b.Close()
	if config := b.embedded.server.JetStreamConfig(); !config.SyncAlways {
		t.Errorf("got %+v", config)
	}
}
