package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/reel/reel/internal/terminal"
)

// The causes for a command's context to end.
var (
	errInterrupted = terminal.ErrInterrupt
	errTerminated  = errors.New("terminated")
)

// trapSignals returns a context that ends at the first signal, with that as its cause. A third signal kills.
func (a *app) trapSignals() context.Context {
	ctx, first := context.WithCancelCause(context.Background())
	impatient, second := context.WithCancel(context.Background())
	a.impatient, a.signals = impatient, make(chan os.Signal, 2)
	signal.Notify(a.signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		for <-a.signals == os.Interrupt {
			stopTurn := a.interrupt.Swap(nil)
			if stopTurn == nil {
				first(errInterrupted)
				break
			}
			(*stopTurn)(errInterrupted)
		}
		first(errTerminated)
		<-a.signals
		second()
		signal.Stop(a.signals)
	}()
	return ctx
}

// trapHangup makes a terminal that closes count as one SIGTERM, so that the calls which have started are finished.
// The shell and the system may each send the signal, and under nohup neither counts.
func (a *app) trapHangup() {
	if signal.Ignored(syscall.SIGHUP) {
		return
	}
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	go func() { a.signals <- <-hangups }()
}
