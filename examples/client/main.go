// Client streams an agent's reply from a gateway, and then says how the turn ended:
//
//	REEL_TOKEN=... go run ./examples/client "Where is order 1042?"
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/reel/reel/pkg/client"
)

func main() {
	url := flag.String("url", "http://127.0.0.1:7470", "the gateway")
	session := flag.String("session", "example", "the session to continue or create")
	flag.Parse()

	reel := client.New(*url, os.Getenv("REEL_TOKEN"))
	for update, err := range reel.Chat(context.Background(), *session, client.Message{Content: strings.Join(flag.Args(), " ")}) {
		switch turn := update.Turn; {
		case err != nil:
			log.Fatal(err)
		case update.Retract:
			fmt.Println(" [starting again]")
		case turn != nil:
			fmt.Printf("\n(%s, %d tokens) %s\n", turn.Status, turn.Usage.Input+turn.Usage.Output, turn.Error)
		default:
			fmt.Print(update.Text)
		}
	}
}
