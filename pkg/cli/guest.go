package cli

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"os/user"
	"slices"
	"time"

	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/node"
	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/services/kernel"
	memoryworker "github.com/reel/reel/services/memory-worker"
	modelworker "github.com/reel/reel/services/model-worker"
	"github.com/reel/reel/services/recorder"
	toolworker "github.com/reel/reel/services/tool-worker"
)

// The services that a passing command brings along. Those for reading include no kernel and no worker.
var (
	forReading   []string
	forListing   = []string{recorder.Name}
	forOperating = []string{recorder.Name, kernel.Name}
	forTurns     = []string{recorder.Name, kernel.Name, modelworker.Name, toolworker.Name, memoryworker.Name}
)

// asGuest runs a command's work on a node that lasts as long as the command.
func (a *app) asGuest(ctx context.Context, cfg *config.Config, services []string, work func(*node.Node) error, adjust ...func(*node.Options)) error {
	a.trapHangup()
	logger := a.logger(slog.LevelWarn)
	if slices.Contains(services, kernel.Name) { // commands that only read make no spans
		flush, err := a.startTracing(nil, logger)
		if err != nil {
			return err
		}
		defer flush()
	}
	starting, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	opts := node.Options{
		Broker: a.brokerOptions(logger), Factories: a.factories, Config: cfg, Services: services,
		Guest: true, Logger: logger, Secrets: &a.secrets,
	}
	for _, change := range adjust {
		change(&opts)
	}
	n, err := node.Start(starting, opts)
	if err != nil {
		return err
	}
	defer n.Stop(a.impatient)
	return work(n)
}

// onStored is asGuest for a command about sessions that exist. It creates no data directory.
func (a *app) onStored(ctx context.Context, cfg *config.Config, services []string, work func(*node.Node) error, adjust ...func(*node.Options)) error {
	if a.noData() {
		return protocol.Errorf(protocol.CodeNotFound, "there are no sessions: the data directory %s does not exist", a.data)
	}
	return a.asGuest(ctx, cfg, services, work, adjust...)
}

func (a *app) noData() bool {
	_, err := os.Stat(a.data)
	return a.nats == "" && errors.Is(err, fs.ErrNotExist)
}

// actor is the name that the log gives to whoever runs the command.
func actor() string {
	if u, err := user.Current(); err == nil {
		return "cli:" + u.Username
	}
	return "cli"
}
