// Command dbos serves the agent as a DBOS workflow. Its arguments are an address and PostgreSQL's URL.
package main

import (
	"context"
	"encoding/json/v2"
	"log"
	"net/http"
	"os"

	"github.com/dbos-inc/dbos-transact-golang/dbos"

	"github.com/reel/reel/bench/internal/chat"
	"github.com/reel/reel/bench/peers/loop"
)

func run(ctx dbos.Context, prompt string) (string, error) {
	return loop.Run(prompt, func(name string, step loop.Step) (chat.Message, error) {
		return dbos.RunAsStep(ctx, step, dbos.WithStepName(name))
	})
}

// answer runs the session that a request names. The prompt and the reply are JSON strings, as with Restate.
func answer(ctx dbos.Context, w http.ResponseWriter, r *http.Request) error {
	var prompt string
	if err := json.UnmarshalRead(r.Body, &prompt); err != nil {
		return err
	}
	workflow, err := dbos.RunWorkflow(ctx, run, prompt, dbos.WithWorkflowID(r.PathValue("id")))
	if err != nil {
		return err
	}
	reply, err := workflow.GetResult()
	if err != nil {
		return err
	}
	return json.MarshalWrite(w, reply)
}

func main() {
	ctx, err := dbos.NewContext(context.Background(), dbos.Config{AppName: "agent", DatabaseURL: os.Args[2]})
	if err == nil {
		dbos.RegisterWorkflow(ctx, run)
		err = dbos.Launch(ctx)
	}
	if err != nil {
		log.Fatal(err)
	}
	http.HandleFunc("GET /ready", func(http.ResponseWriter, *http.Request) {})
	http.HandleFunc("POST /agent/{id}/run", func(w http.ResponseWriter, r *http.Request) {
		if err := answer(ctx, w, r); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	})
	log.Fatal(http.ListenAndServe(os.Args[1], nil))
}
