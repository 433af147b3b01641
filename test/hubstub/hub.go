package hubstub

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/Azure/go-amqp"
)

// Hub is one event hub. Every consumer group exists in it.
type Hub struct {
	server     *Server
	name       string
	created    time.Time
	partitions []*partition
}

type partition struct {
	// events are indexed by sequence number. The first expired of them can no longer be read.
	events  []event
	expired int
	// firstOffset is the lowest offset that a reader may start from, and nextOffset the next event's.
	firstOffset, nextOffset int64
	withheld                bool
}

type event struct {
	offset   int64
	enqueued time.Time
	data     [][]byte
}

// ConnectionString is for a server without TLS. It does not name the hub.
func (h *Hub) ConnectionString() string {
	return fmt.Sprintf("Endpoint=sb://%s;SharedAccessKeyName=%s;SharedAccessKey=%s;UseDevelopmentEmulator=true",
		h.server.address, keyName, h.server.key)
}

// Send adds an event to a partition. It works while the server is stopped.
func (h *Hub) Send(partition int, body []byte) { h.SendAt(partition, time.Now(), body) }

// SendAt adds an event with the given enqueued time and data sections.
func (h *Hub) SendAt(partition int, enqueued time.Time, sections ...[]byte) {
	h.server.change(func() { h.partitions[partition].add(enqueued, sections) })
}

// Expire drops a partition's events below a sequence number, as retention does.
// Their offsets are refused from then on, and a reader that is behind skips them.
func (h *Hub) Expire(partition, below int) {
	h.server.change(func() {
		p := h.partitions[partition]
		p.expired, p.firstOffset = min(below, len(p.events)), p.nextOffset
		if p.expired < len(p.events) {
			p.firstOffset = p.events[p.expired].offset
		}
	})
}

// Withhold sets whether a partition's readers get nothing, while all else works.
func (h *Hub) Withhold(partition int, withhold bool) {
	h.server.change(func() { h.partitions[partition].withheld = withhold })
}

// Steal detaches a partition's readers, as another reader's arrival does.
func (h *Hub) Steal(partition int) {
	h.server.change(func() { h.evict(h.partitions[partition], errStolen) })
}

// Recreate deletes the hub and makes it again, empty, with a later creation time.
func (h *Hub) Recreate() {
	h.server.change(func() {
		h.created = h.created.Add(time.Second)
		for i, p := range h.partitions {
			h.evict(p, &condition{"amqp:link:detach-forced", "The entity was deleted."})
			h.partitions[i] = &partition{}
		}
	})
}

// AddPartition adds one after the last.
func (h *Hub) AddPartition() {
	h.server.change(func() { h.partitions = append(h.partitions, &partition{}) })
}

// Readers counts the links that read the hub's partitions.
func (h *Hub) Readers() int {
	h.server.mu.Lock()
	defer h.server.mu.Unlock()
	count := 0
	for _, l := range h.server.links() {
		if l.reader != nil && slices.Contains(h.partitions, l.reader.partition) {
			count++
		}
	}
	return count
}

func (h *Hub) evict(p *partition, why *condition) {
	for _, l := range h.server.links() {
		if l.reader != nil && l.reader.partition == p {
			l.detach(why)
		}
	}
}

// partition returns nil for an id that the hub does not have.
func (h *Hub) partition(id string) *partition {
	if i, err := strconv.Atoi(id); err == nil && i >= 0 && i < len(h.partitions) {
		return h.partitions[i]
	}
	return nil
}

func (p *partition) add(enqueued time.Time, sections [][]byte) {
	const overhead = 64
	e := event{offset: p.nextOffset, enqueued: enqueued}
	p.nextOffset += overhead
	for _, section := range sections {
		e.data = append(e.data, slices.Clone(section))
		p.nextOffset += int64(len(section))
	}
	p.events = append(p.events, e)
}

func (p *partition) last() event {
	if len(p.events) == 0 {
		return event{offset: -1, enqueued: time.Unix(0, 0)}
	}
	return p.events[len(p.events)-1]
}

func (p *partition) message(sequence int) *amqp.Message {
	e := p.events[sequence]
	return &amqp.Message{Data: e.data, Annotations: amqp.Annotations{
		"x-opt-sequence-number": int64(sequence),
		"x-opt-offset":          strconv.FormatInt(e.offset, 10),
		"x-opt-enqueued-time":   e.enqueued,
	}}
}
