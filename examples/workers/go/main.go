// Command go is a worker with one tool. docs/workers.md shows how to run it.
package main

import (
	"context"
	"log"
	"strings"

	"github.com/reel/reel/pkg/worker"
)

type arguments struct {
	Text string `json:"text" jsonschema:"The text to count the words of."`
}

func countWords(_ context.Context, in arguments) (int, error) {
	return len(strings.Fields(in.Text)), nil
}

func main() {
	tool := worker.Func("count_words", "Counts the words of a text.", countWords, worker.Idempotent())
	if err := worker.Run(context.Background(), tool); err != nil {
		log.Fatal(err)
	}
}
