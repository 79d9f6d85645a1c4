package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"sync"
	"syscall"

	"github.com/nats-io/nats.go"

	"github.com/reel/reel/internal/natsconn"
	"github.com/reel/reel/internal/registry"
	"github.com/reel/reel/internal/secret"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
)

// Run serves plugins until ctx ends or the process gets SIGTERM or an interrupt. It then finishes the
// calls that have started, and returns nil. A second signal kills the process. It logs to slog.Default.
//
// With the argument --dry-run, or REEL_DRY_RUN=true, it serves backtests in place of live work.
//
// It connects to $REEL_NATS, with the credentials in the REEL_NATS_* variables. Without that, it
// attaches to whichever reel process hosts the data directory, $REEL_DATA or ./.reel.
// Either way it waits for a server that is not there yet, and outlasts one that restarts.
func Run(ctx context.Context, plugins ...*Plugin) error {
	services, err := servicesOf(plugins)
	if err != nil {
		return err
	}
	ctx, restore := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer restore()
	context.AfterFunc(ctx, restore)

	conn, err := connect()
	if err != nil {
		return err
	}
	defer conn.Close()
	return serveAll(ctx, conn, services)
}

// RunOn is Run on a connection of the caller's, which stays open. It leaves signals alone.
func RunOn(ctx context.Context, conn *nats.Conn, plugins ...*Plugin) error {
	services, err := servicesOf(plugins)
	if err != nil {
		return err
	}
	return serveAll(ctx, conn, services)
}

func connect() (*nats.Conn, error) {
	url := os.Getenv("REEL_NATS")
	if url == "" {
		return natsconn.Attach(cmp.Or(os.Getenv("REEL_DATA"), ".reel"), slog.Default())
	}
	auth, err := natsconn.AuthFromEnv(os.Getenv)
	if err != nil {
		return nil, err
	}
	return natsconn.Outside(url, auth, true, slog.Default())
}

func serveAll(ctx context.Context, conn *nats.Conn, services []Service) error {
	connected := conn.StatusChanged(nats.CONNECTED, nats.CLOSED)
	defer conn.RemoveStatusListener(connected)
	var workers []*Worker
	defer func() {
		var drains sync.WaitGroup
		for _, w := range workers {
			drains.Go(func() { w.Drain(context.WithoutCancel(ctx)) })
		}
		drains.Wait()
	}()
	for _, service := range services {
		w, err := Serve(conn, service)
		if err != nil {
			return fmt.Errorf("cannot serve %s: %w", service.Address, err)
		}
		workers = append(workers, w)
		w.service.Log.Info("serving", "kind", service.Kind)
	}
	for !conn.IsClosed() {
		select {
		case <-ctx.Done():
			slog.Info("draining")
			return nil
		case <-connected: // a command that has just started its server is waiting to hear of us
			for _, w := range workers {
				w.beat()
			}
		}
	}
	return errors.Join(nats.ErrConnectionClosed, conn.LastError())
}

// servicesOf checks the plugins as a reel binary checks its own.
func servicesOf(plugins []*Plugin) (services []Service, err error) {
	if len(plugins) == 0 {
		return nil, errors.New("there is no plugin to serve")
	}
	var factories []plugin.Factory
	for _, p := range plugins {
		factories = append(factories, p.Factory())
	}
	if _, err := registry.New(factories...); err != nil {
		return nil, err
	}
	dryRun, err := strconv.ParseBool(cmp.Or(os.Getenv("REEL_DRY_RUN"), "false"))
	if err != nil {
		return nil, errors.New("REEL_DRY_RUN must be true or false")
	}
	dryRun = dryRun || slices.Contains(os.Args[1:], "--dry-run")
	var secrets secret.Set
	for _, value := range natsconn.Secrets(os.Getenv, os.Getenv("REEL_NATS")) {
		secrets.Add(value)
	}
	for i, p := range plugins {
		instance, err := factories[i].New(plugin.Env{Name: p.manifest.Name}, nil)
		if err != nil {
			return nil, fmt.Errorf("plugin %s: %w", p.manifest.Name, err)
		}
		offer := protocol.Offer{
			Use: p.manifest.Name, Version: p.manifest.Version, Requires: p.manifest.Requires,
			Timeout: events.Duration(p.defaults.Timeout), Retries: p.defaults.Retries, Since: p.defaults.Since,
		}
		service := Service{
			Kind: p.manifest.Kind, Name: p.manifest.Name, Offer: func() protocol.Offer { return offer },
			Concurrency: p.defaults.Concurrency, RateLimit: p.defaults.RateLimit, Redact: secrets.Redact,
		}
		switch instance := instance.(type) {
		case plugin.Toolset:
			service = service.WithTools(instance)
		case plugin.Provider:
			service = service.WithTools(Provided(instance, service.Name, p.idempotent))
		case plugin.Hook:
			service = service.WithHook(instance, p.manifest.Points)
		case plugin.Strategy:
			service = service.WithStrategy(instance)
		case plugin.Observer:
			service = service.WithObserver(instance, p.manifest.Subscribes)
		}
		if service.DryRun = dryRun; !dryRun || Rehearses(service.Kind) {
			services = append(services, service)
		}
	}
	return services, nil
}
