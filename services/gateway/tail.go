package gateway

import (
	"cmp"
	"fmt"
	"io"
	"strconv"

	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

func (g *Gateway) getTail(r *request) error {
	filter, err := client.ParseFilter(r.URL.Query().Get)
	types, typesErr := client.ParseTypes(r.URL.Query()[typeParam.Name])
	if err := cmp.Or(err, typesErr); err != nil {
		return err
	}
	tail, err := g.Client.Tail(r.Context(), filter, types)
	if err != nil {
		return err
	}
	if text := cmp.Or(r.Header.Get(resumeParam.Name), r.URL.Query().Get(afterIDParam.Name)); text != "" {
		if tail.After, err = strconv.ParseUint(text, 10, 63); err != nil {
			return protocol.Errorf(protocol.CodeInvalid, "%.40q is not an id to resume after", text)
		}
	}
	mediaType := jsonLines
	if accepts(r, eventStream) {
		mediaType = eventStream
	}
	ctx, flush, done := g.openStream(r, mediaType)
	defer done()
	if mediaType == eventStream { // so that a client that is cut off before the first commit has a place to resume
		writeCommit(r.w, tail.After, nil, nil)
		_ = flush()
	}
	for records, err := range tail.Commits(ctx) {
		if mediaType == eventStream {
			writeCommit(r.w, tail.After, records, err)
		} else {
			for _, record := range records {
				_, _ = fmt.Fprintf(r.w, "%s\n", record.Line)
			}
		}
		if err != nil {
			g.Logger.Warn("a tail cannot read the log", "error", err)
		}
		if flush() != nil {
			break
		}
	}
	return nil
}

// writeCommit gives the id to a commit's last event, so that a client that resumes misses none.
func writeCommit(w io.Writer, stream uint64, records []events.Record, err error) {
	for i, record := range records {
		if i == len(records)-1 {
			_, _ = fmt.Fprintf(w, "id: %d\n", stream)
		}
		_, _ = fmt.Fprintf(w, "data: %s\n\n", record.Line)
	}
	if err != nil {
		writeNamed(w, "error", protocol.Refuse(err))
	} else if len(records) == 0 {
		_, _ = fmt.Fprintf(w, "id: %d\n\n", stream) // a sign of life, which also moves the client past what was not picked
	}
}
