package bus

import (
	"fmt"
	"maps"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nuid"
)

const (
	partHeader = "Reel-Part"
	// maxBody allows for the largest value with every byte escaped.
	maxBody = 128 << 20
	// partTimeout is how long an unfinished body is kept for its next part.
	partTimeout = 30 * time.Second
)

// MaxMessage is the largest body that travels in one piece.
func (b *Bus) MaxMessage() int {
	const roomForHeaders = 1 << 10
	return max(min(int(b.Conn.MaxPayload()), 1<<20)-roomForHeaders, roomForHeaders)
}

func (b *Bus) send(subject, reply string, data []byte) error {
	size := b.MaxMessage()
	if len(data) <= size {
		return b.Conn.PublishMsg(&nats.Msg{Subject: subject, Reply: reply, Data: data})
	}
	id, count := nuid.Next(), (len(data)+size-1)/size
	for i := range count {
		part := nats.NewMsg(subject)
		part.Header.Set(partHeader, fmt.Sprintf("%s %d %d", id, i, count))
		part.Data = data[i*size : min((i+1)*size, len(data))]
		if i == count-1 {
			part.Reply = reply
		}
		if err := b.Conn.PublishMsg(part); err != nil {
			return err
		}
	}
	return nil
}

// assembler joins the parts that arrive on one subscription. A body that misses a part is dropped whole.
type assembler struct {
	bodies map[string]*partial
}

type partial struct {
	data  []byte
	parts int
	seen  time.Time
}

// add returns the whole message, or nil if msg did not complete one.
func (a *assembler) add(msg *nats.Msg) *nats.Msg {
	header := msg.Header.Get(partHeader)
	if header == "" {
		return msg
	}
	var id string
	var index, count int
	if _, err := fmt.Sscanf(header, "%s %d %d", &id, &index, &count); err != nil {
		return nil
	}
	key := msg.Subject + " " + id
	if index == 0 {
		if a.bodies == nil {
			a.bodies = map[string]*partial{}
		}
		maps.DeleteFunc(a.bodies, func(_ string, p *partial) bool { return time.Since(p.seen) > partTimeout })
		a.bodies[key] = &partial{}
	}
	body := a.bodies[key]
	if body == nil || body.parts != index || len(body.data)+len(msg.Data) > maxBody {
		delete(a.bodies, key)
		return nil
	}
	body.data, body.parts, body.seen = append(body.data, msg.Data...), index+1, time.Now()
	if body.parts < count {
		return nil
	}
	delete(a.bodies, key)
	msg.Data = body.data
	return msg
}
