package broker

import (
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
)

// serverLog passes the embedded server's log to slog. Only its errors concern users:
// its warnings are mostly of routine recovery after a kill.
type serverLog struct {
	log   *slog.Logger
	fatal atomic.Pointer[string]
	// onStoreFault hears that the store has stopped taking writes. The server tells nothing but its log.
	onStoreFault func(message string)
}

func (l *serverLog) Fatalf(format string, v ...any) { l.fatal.Store(new(fmt.Sprintf(format, v...))) }
func (l *serverLog) Errorf(format string, v ...any) {
	message := fmt.Sprintf(format, v...)
	l.log.Error("nats: " + message)
	if strings.Contains(message, "critical write error") || strings.Contains(message, "file resource limits exceeded") {
		l.onStoreFault(message)
	}
}
func (l *serverLog) Warnf(format string, v ...any) { l.log.Debug("nats: " + fmt.Sprintf(format, v...)) }
func (l *serverLog) Noticef(string, ...any)        {}
func (l *serverLog) Debugf(string, ...any)         {}
func (l *serverLog) Tracef(string, ...any)         {}
