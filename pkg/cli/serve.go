package cli

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/reel/reel/internal/node"
	"github.com/reel/reel/internal/retention"
	"github.com/reel/reel/internal/suggest"
	"github.com/reel/reel/internal/telemetry/metrics"
	"github.com/reel/reel/services/gateway"
	"github.com/reel/reel/services/kernel"
)

// requestGrace is how long requests that wait for a turn may go on after SIGTERM.
const requestGrace = 20 * time.Second

func (a *app) serveCommand() *cobra.Command {
	var listen string
	var opts node.Options
	var policy func() (retention.Policy, error)
	command := &cobra.Command{
		Use:   "serve [SERVICE...]",
		Short: "Run services, by default all of them",
		Long: "Serve runs the named services: " + strings.Join(node.Services, ", ") + `.

SIGHUP reloads the config. SIGTERM or Ctrl-C drains: calls that have started are finished
and logged. A second signal stops waiting for them.`,
		ValidArgs: node.Services,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			possible := node.Services
			if opts.DryRun {
				possible = node.DryRunServices
			}
			for _, name := range args {
				if !slices.Contains(node.Services, name) {
					return usageError("there is no service %q%s", name, suggest.Hint(name, node.Services))
				}
				if !slices.Contains(possible, name) {
					return usageError("%s has no dry-run: only workers and the replayer do", name)
				}
			}
			if opts.Services = args; len(args) == 0 {
				opts.Services = possible
			}
			if opts.Retention, err = policy(); err != nil {
				return err
			}
			if a.readsConfig(opts.Services) {
				if opts.Config, err = a.loadConfig(); err != nil {
					return err
				}
			}
			opts.Factories, opts.Secrets, opts.Logger = a.factories, &a.secrets, a.logger(slog.LevelInfo)
			opts.Broker = a.brokerOptions(opts.Logger)
			opts.Broker.Wait = true
			return a.serve(cmd.Context(), listen, opts)
		},
	}
	command.Flags().StringVar(&listen, "listen", "127.0.0.1:7470", "the `address` of the probes, the metrics, and the gateway's API and console")
	command.Flags().BoolVar(&opts.DryRun, "dry-run", false, "serve backtests in place of live work: tools check arguments and hooks give verdicts")
	command.Flags().IntVar(&opts.MaxRunning, "max-running", kernel.DefaultMaxRunning, "the most running sessions of each kernel, before new turns get 429")
	policy = addRetentionFlags(command)
	return command
}

func (a *app) serve(ctx context.Context, address string, opts node.Options) error {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	flush, err := a.startTracing(opts.Services, opts.Logger)
	if err != nil {
		return err
	}
	defer flush()
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("%w (--listen picks another address)", err)
	}
	// The probes answer from the start, since NATS may take a while to appear.
	var serving atomic.Pointer[node.Node]
	pages := http.NewServeMux()
	mux := probes(ctx, &serving, pages)
	registry := metrics.NewRegistry()
	opts.Metrics = registry
	requests, cutRequests := context.WithCancel(context.Background())
	defer cutRequests()
	server := &http.Server{
		Handler: metrics.Serve(registry, mux), ReadHeaderTimeout: 30 * time.Second, BaseContext: func(net.Listener) context.Context { return requests },
		ErrorLog: slog.NewLogLogger(opts.Logger.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	defer server.Close()

	n, err := node.Start(ctx, opts)
	if err != nil {
		return err
	}
	defer n.Stop(a.impatient)
	if slices.Contains(opts.Services, gateway.Name) {
		if err := a.mountGateway(ctx, pages, listener.Addr().(*net.TCPAddr), n, opts.Logger); err != nil {
			return err
		}
	}
	serving.Store(n)
	opts.Logger.Info("serving", "services", strings.Join(opts.Services, ","), "url", "http://"+listener.Addr().String())

	for {
		select {
		case <-hangups:
			a.reload(ctx, n, opts)
		case err := <-failed:
			return err
		case <-ctx.Done():
			opts.Logger.Info("draining")
			defer time.AfterFunc(requestGrace, cutRequests).Stop()
			closing, cancel := context.WithTimeout(a.impatient, requestGrace+time.Second)
			defer cancel()
			_ = server.Shutdown(closing) // what is left is closed on return
			return nil
		}
	}
}

func (a *app) readsConfig(services []string) bool {
	return node.NeedsConfig(services) || node.ReadsConfig(services) && len(a.configs) > 0
}

func (a *app) reload(ctx context.Context, n *node.Node, opts node.Options) {
	if !a.readsConfig(opts.Services) {
		return
	}
	cfg, err := a.loadConfig()
	if err == nil {
		err = n.Reload(ctx, cfg)
	}
	if err != nil {
		opts.Logger.Error("the config was not reloaded, and the old one stays in force", "error", err)
		return
	}
	opts.Logger.Info("reloaded the config", "plugins", len(cfg.Plugins), "agents", len(cfg.Agents))
}
