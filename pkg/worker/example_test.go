package worker_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/worker"
)

type place struct {
	City string `json:"city" jsonschema:"The city's name in English."`
}

type forecast struct {
	Celsius int `json:"celsius"`
}

func weather(_ context.Context, in place) (forecast, error) {
	if in.City != "Oslo" {
		return forecast{}, fmt.Errorf("there is no station in %s", in.City)
	}
	return forecast{Celsius: 4}, nil
}

func ExampleRun() {
	tool := worker.Func("weather", "Today's weather in a city.", weather, worker.Idempotent(), worker.Timeout(5*time.Second))
	audit := worker.Observer("audit", []events.Type{events.TypeTurnEnd}, func(_ context.Context, batch []events.Record) error {
		for _, event := range batch {
			log.Println("a turn ended at", event.ID())
		}
		return nil
	})
	if err := worker.Run(context.Background(), tool, audit); err != nil {
		log.Fatal(err)
	}
}

// Through its factory, a tool can be tried with no server.
func ExampleFunc() {
	factory := worker.Func("weather", "Today's weather in a city.", weather).Factory()
	instance, err := factory.New(plugin.Env{Name: "weather"}, nil)
	if err != nil {
		log.Fatal(err)
	}
	tool := instance.(plugin.Toolset)
	fmt.Println(tool.Tools()[0].Parameters)
	for _, arguments := range []string{`{"city":"Oslo"}`, `{"city":"Atlantis"}`} {
		result, _ := tool.Call(context.Background(), plugin.ToolCall{Arguments: []byte(arguments)})
		fmt.Printf("%+v\n", result)
	}
	// Output:
	// {"type":"object","properties":{"city":{"type":"string","description":"The city's name in English."}},"required":["city"],"additionalProperties":false}
	// {Content:{"celsius":4} Images:[] IsError:false}
	// {Content:there is no station in Atlantis Images:[] IsError:true}
}
