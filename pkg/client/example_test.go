package client_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/reel/reel/pkg/client"
	"github.com/reel/reel/pkg/events"
)

func Example() {
	reel := client.New("http://127.0.0.1:7470", os.Getenv("REEL_TOKEN"))
	turn, err := reel.Ask(context.Background(), "ann", "Where is order 1042?")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(turn.Status, turn.Reply)
}

func ExampleClient_Chat() {
	reel := client.New("http://127.0.0.1:7470", os.Getenv("REEL_TOKEN"))
	for update, err := range reel.Chat(context.Background(), "ann", client.Message{Content: "Where is order 1042?"}) {
		switch {
		case err != nil:
			log.Fatal(err)
		case update.Retract:
			fmt.Println(" [starting again]")
		case update.Turn != nil:
			fmt.Printf("\n%s\n", update.Turn.Status)
		default:
			fmt.Print(update.Text)
		}
	}
}

func ExampleClient_Approve() {
	ctx, reel := context.Background(), client.New("http://127.0.0.1:7470", os.Getenv("REEL_TOKEN"))
	turn, err := reel.Ask(ctx, "ann", "Refund order 1042.")
	for err == nil && turn.Status == events.Waiting {
		turn, err = reel.Approve(ctx, "ann", turn.Pending[0].Seq, client.Wait())
	}
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(turn.Reply)
}

func ExampleClient_Sessions() {
	reel := client.New("http://127.0.0.1:7470", os.Getenv("REEL_TOKEN"))
	for session, err := range reel.Sessions(context.Background(), client.Filter{Status: events.Failed, Since: time.Now().Add(-time.Hour)}) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(session.SessionID, session.Title)
	}
}
