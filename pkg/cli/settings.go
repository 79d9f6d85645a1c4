package cli

import (
	"cmp"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/nats-io/nats.go"
	"github.com/spf13/pflag"

	"github.com/reel/reel/internal/broker"
	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/natsconn"
	"github.com/reel/reel/internal/render"
	"github.com/reel/reel/internal/secret"
)

// settings is the flags that every command takes. Each falls back on its variable.
type settings struct {
	flags               *pflag.FlagSet
	configs             []string
	data, nats          string
	json                bool
	logLevel, logFormat string
	// natsAuth comes from variables alone, since a flag would show in the process list.
	natsAuth []nats.Option
}

func (s *settings) register(flags *pflag.FlagSet) {
	s.flags = flags
	flags.StringArrayVarP(&s.configs, "config", "c", nil, "config `file`; repeat to layer several ($REEL_CONFIG, or ./reel.yaml)")
	flags.StringVar(&s.data, "data", "", "data `directory` ($REEL_DATA, or ./.reel)")
	flags.StringVar(&s.nats, "nats", "", "`URL` of an outside NATS server, in place of the embedded one ($REEL_NATS)")
	flags.BoolVar(&s.json, "json", false, "write one JSON document to standard output")
	flags.StringVar(&s.logLevel, "log-level", "", "debug, info, warn or error ($REEL_LOG_LEVEL)")
	flags.StringVar(&s.logFormat, "log-format", "", "text or json ($REEL_LOG_FORMAT)")
}

// check fills in what the flags left out.
func (s *settings) check(secrets *secret.Set) error {
	if len(s.configs) == 0 {
		s.configs = filepath.SplitList(os.Getenv("REEL_CONFIG"))
	}
	if _, err := os.Stat("reel.yaml"); err == nil && len(s.configs) == 0 {
		s.configs = []string{"reel.yaml"}
	}
	s.data = cmp.Or(s.data, os.Getenv("REEL_DATA"), ".reel")
	if !s.flags.Changed("nats") { // an empty one asks for the embedded server
		s.nats = os.Getenv("REEL_NATS")
	}
	s.logLevel = cmp.Or(s.logLevel, os.Getenv("REEL_LOG_LEVEL"))
	s.logFormat = cmp.Or(s.logFormat, os.Getenv("REEL_LOG_FORMAT"), "text")
	if new(slog.Level).UnmarshalText([]byte(cmp.Or(s.logLevel, "info"))) != nil {
		return usageError("the log level %q is not one of debug, info, warn and error", s.logLevel)
	}
	if s.logFormat != "text" && s.logFormat != "json" {
		return usageError("the log format %q is not one of text and json", s.logFormat)
	}
	return s.checkAuth(secrets)
}

func (s *settings) checkAuth(secrets *secret.Set) (err error) {
	for _, value := range natsconn.Secrets(os.Getenv, s.nats) {
		secrets.Add(value)
	}
	if s.nats == "" {
		return nil
	}
	if s.natsAuth, err = natsconn.AuthFromEnv(os.Getenv); err != nil {
		return usageError("%v", err)
	}
	return nil
}

// noConfig reports whether there is no config file, and points out one that was probably meant.
func (a *app) noConfig() bool {
	if _, err := os.Stat("reel.yml"); err == nil && len(a.configs) == 0 {
		fmt.Fprintln(a.err, "reel.yml is not read: rename it to reel.yaml, or give -c reel.yml.")
	}
	return len(a.configs) == 0
}

func (a *app) loadConfig() (*config.Config, error) {
	if a.noConfig() {
		return config.Default(a.factories, os.Getenv)
	}
	return config.Load(a.configs, a.factories)
}

func (a *app) brokerOptions(logger *slog.Logger) broker.Options {
	return broker.Options{URL: a.nats, DataDir: a.data, Auth: a.natsAuth, Log: logger}
}

// logger writes to standard error at the level that was asked for, or else at the given one.
func (a *app) logger(level slog.Level) *slog.Logger {
	if a.logLevel != "" {
		_ = level.UnmarshalText([]byte(a.logLevel)) // check has tried it
	}
	w, options := redacting{a.err, &a.secrets}, &slog.HandlerOptions{Level: level}
	if a.logFormat == "json" {
		return slog.New(slog.NewJSONHandler(w, options))
	}
	return slog.New(slog.NewTextHandler(w, options))
}

// redacting takes secrets out of each write, which for slog is a whole record, and escapes the controls that JSON allows.
type redacting struct {
	w       io.Writer
	secrets *secret.Set
}

func (r redacting) Write(p []byte) (int, error) {
	_, err := io.WriteString(r.w, render.InertJSON(r.secrets.Redact(string(p))))
	return len(p), err
}
