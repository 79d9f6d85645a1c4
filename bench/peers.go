package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"

	"github.com/reel/reel/bench/internal/load"
	"github.com/reel/reel/bench/internal/proc"
	"github.com/reel/reel/bench/internal/web"
)

// The servers' versions. go.mod pins the SDKs.
const (
	restateVersion  = "1.7.12"
	postgresVersion = "18.6"
)

var peers = map[string]func(*lab) system{"Restate": startRestate, "DBOS": startDBOS}

func comparePeers(l *lab) {
	contenders := []contender{{"reel", startReel}}
	for _, name := range l.peers {
		expect(peers[name] != nil, "there is no peer %q: there are Restate and DBOS", name)
		contenders = append(contenders, contender{name, peers[name]})
	}
	raceHeader(contenders, "reel against the best")
	for _, w := range l.pick(l.workloads...) {
		outcomes := l.race(w, contenders)
		for _, m := range w.measures {
			figures, cells := w.medians(m, outcomes)
			gain := math.Inf(1)
			for _, peer := range figures[1:] {
				gain = min(gain, m.gain(figures[0], peer))
			}
			row(append(cells, ratio(gain, 1))...)
		}
	}
}

// askPeer runs sessions on a peer, whose prompts and replies are JSON strings.
func askPeer(address string) load.Ask {
	return func(ctx context.Context, id, prompt string) (string, error) {
		return web.Post[string](ctx, "http://"+address+"/agent/"+id+"/run", prompt)
	}
}

// install runs a command, unless the program that it installs is there.
func (l *lab) install(program string, cmd *exec.Cmd) {
	if _, err := os.Stat(program); err != nil {
		log.Println("installing", filepath.Base(program))
		l.run(cmd)
	}
}

// startRestate starts one node with its default durability. One partition is its fastest setting on few cores.
func startRestate(l *lab) system {
	prefix := filepath.Join(l.cache, "restate-"+restateVersion)
	pkg := "@restatedev/restate-server-linux-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	binary := filepath.Join(prefix, "node_modules", pkg, "bin", "restate-server")
	l.install(binary, l.command("npm", "install", "--prefix", prefix, "--ignore-scripts", "--no-audit", "--no-fund", pkg+"@"+restateVersion))
	program := l.build("bench", "./peers/restate", "restate-agent")

	addresses := freeAddresses(4)
	ingress, admin, fabric, agent := addresses[0], addresses[1], addresses[2], addresses[3]
	cmd := l.command(binary, "--base-dir", l.tempDir(), "--node-name", "bench", "--no-logo", "--log-filter", "warn",
		"--listen-mode", "tcp", "--bind-ip", "127.0.0.1", "--bind-port", portOf(fabric), "--advertised-host", "127.0.0.1")
	cmd.Env = append(cmd.Env, "RESTATE_DEFAULT_NUM_PARTITIONS=1", "RESTATE_DISABLE_TELEMETRY=true", "RESTATE_ADMIN__DISABLE_WEB_UI=true",
		"RESTATE_INGRESS__BIND_ADDRESS="+ingress, "RESTATE_ADMIN__BIND_ADDRESS="+admin)
	processes := []*proc.Process{l.start("restate-server", cmd), l.start("Restate's agent", l.command(program, agent))}

	// Its directory is mostly preallocated files and its own log, so what counts is the journals.
	journals := func() (int64, error) {
		type row struct {
			Size int64 `json:"size"`
		}
		answer, err := web.Post[struct {
			Rows [1]row `json:"rows"`
		}](l.ctx, "http://"+admin+"/query", map[string]string{"query": "select coalesce(sum(raw_length), 0) as size from sys_journal"})
		return answer.Rows[0].Size, err
	}
	l.await(func() error {
		_, err := web.Post[struct{}](l.ctx, "http://"+admin+"/deployments", map[string]string{"uri": "http://" + agent})
		if err == nil {
			_, err = journals()
		}
		return err
	}, processes...)
	return system{askPeer(ingress), processes, func() int64 { return must(journals()) }}
}

// startDBOS starts a new PostgreSQL cluster with its defaults, which sync every commit, and the agent with DBOS's own pool of 20.
func startDBOS(l *lab) system {
	prefix := filepath.Join(l.cache, "postgresql-"+postgresVersion)
	tool := func(name string) string { return filepath.Join(prefix, "bin", name) }
	l.install(tool("postgres"), l.command("micromamba", "create", "--yes", "--quiet", "--prefix", prefix,
		"--override-channels", "--channel", "conda-forge", "postgresql="+postgresVersion))
	program := l.build("bench", "./peers/dbos", "dbos-agent")

	data, addresses := l.tempDir(), freeAddresses(2)
	database, agent := fmt.Sprintf("postgres://postgres@%s/postgres?sslmode=disable", addresses[0]), addresses[1]
	l.run(unprivileged(l.command(tool("initdb"), "-D", data, "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale"), data))
	postgres := l.start("postgres", unprivileged(l.command(tool("postgres"), "-D", data, "-h", "127.0.0.1", "-p", portOf(addresses[0]), "-k", ""), data))
	l.cleanUp(func() { postgres.Stop(syscall.SIGQUIT) }) // which ends its children too
	l.await(func() error { return l.command(tool("pg_isready"), "-d", database).Run() }, postgres)

	processes := []*proc.Process{postgres, l.start("DBOS's agent", l.command(program, agent, database+"&pool_max_conns=20"))}
	l.awaitURL("http://"+agent+"/ready", processes...)
	return system{askPeer(agent), processes, func() int64 {
		size := l.run(l.command(tool("psql"), "-XAt", database, "-c", "select pg_database_size('postgres')")).Output
		return must(strconv.ParseInt(strings.TrimSpace(size), 10, 64))
	}}
}

// unprivileged has a command run in a directory. PostgreSQL refuses root, so root gives both to the user nobody.
func unprivileged(cmd *exec.Cmd, dir string) *exec.Cmd {
	const nobody = 65534
	if cmd.Dir = dir; os.Geteuid() == 0 {
		check(os.Chown(dir, nobody, nobody))
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return cmd
}
