// Command reel runs LLM agents on an event log, and replays them.
package main

import (
	"os"

	"github.com/reel/reel/pkg/cli"
	"github.com/reel/reel/plugins"
)

func main() { os.Exit(cli.Main(plugins.BuiltIn()...)) }
