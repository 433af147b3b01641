package hubstub

import (
	"fmt"
	"regexp"
	"strconv"

	"github.com/Azure/go-amqp"
)

// noEpoch is lower than any that a client can ask for.
const noEpoch = -1

var (
	partitionAddress = regexp.MustCompile(`^([^/]+)/ConsumerGroups/([^/]+)/Partitions/([^/]+)$`)
	selector         = regexp.MustCompile(`^amqp\.annotation\.x-opt-(offset|sequence-number|enqueued-time) (>=?) '(-?\d+|@latest)'$`)

	errStolen       = &condition{"amqp:link:stolen", "Another receiver with an equal or higher epoch has the partition."}
	errNotFound     = &condition{"amqp:not-found", "The messaging entity could not be found."}
	errUnauthorized = &condition{"amqp:unauthorized-access", "No token was put for this entity."}
)

// reader is one consumer's place in a partition.
type reader struct {
	partition *partition
	group     string
	epoch     int64
	sequence  int
	// wants passes over the events before the start position.
	wants func(sequence int) bool
}

func (r *reader) next() *amqp.Message {
	p := r.partition
	for r.sequence = max(r.sequence, p.expired); r.sequence < len(p.events) && !p.withheld; {
		sequence := r.sequence
		r.sequence++
		if r.wants(sequence) {
			return p.message(sequence)
		}
	}
	return nil
}

func (c *conn) openReader(address string, attach fields) (*reader, *condition) {
	m := partitionAddress.FindStringSubmatch(address)
	if m == nil || c.server.hubs[m[1]] == nil || c.server.hubs[m[1]].partition(m[3]) == nil {
		return nil, errNotFound
	}
	if !c.claims[address] {
		return nil, errUnauthorized
	}
	r := &reader{partition: c.server.hubs[m[1]].partition(m[3]), group: m[2], epoch: noEpoch}
	if epoch, ok := field[table](attach, attachProperties)["com.microsoft:epoch"].(int64); ok {
		r.epoch = epoch
	}
	filter, _ := field[table](attach.composite(attachSource), sourceFilter)["apache.org:selector-filter:string"].(described)
	expression, _ := filter.value.(string)
	if refusal := r.seek(expression); refusal != nil {
		return nil, refusal
	}
	return r, c.server.takeOver(r)
}

func (r *reader) seek(expression string) *condition {
	m := selector.FindStringSubmatch(expression)
	if m == nil {
		return &condition{"amqp:invalid-field", fmt.Sprintf("The filter %q is not supported.", expression)}
	}
	p, by := r.partition, m[1]
	from, _ := strconv.ParseInt(m[3], 10, 64)
	switch {
	case m[3] == "@latest":
		from = p.last().offset
	case by == "offset" && from != -1 && (from > p.last().offset || from < p.firstOffset):
		return &condition{"com.microsoft:argument-error",
			fmt.Sprintf("The supplied offset '%d' is invalid. The last offset in the system is '%d'", from, p.last().offset)}
	}
	if m[2] == ">" {
		from++
	}
	r.wants = func(sequence int) bool {
		switch by {
		case "offset":
			return p.events[sequence].offset >= from
		case "enqueued-time":
			return p.events[sequence].enqueued.UnixMilli() >= from
		}
		return int64(sequence) >= from
	}
	return nil
}

// takeOver applies the rule of epochs: within a consumer group, an equal or
// higher one takes the partition, and readers with none share it.
func (s *Server) takeOver(r *reader) *condition {
	for _, l := range s.links() {
		switch other := l.reader; {
		case other == nil || other.partition != r.partition || other.group != r.group:
		case other.epoch > r.epoch:
			return errStolen
		case r.epoch != noEpoch:
			l.detach(errStolen)
		}
	}
	return nil
}
