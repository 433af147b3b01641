package hubstub

import (
	"slices"

	"github.com/Azure/go-amqp"
)

const maxMessageSize = 1 << 20

// link carries messages one way: from the client if it has consume, else to it.
type link struct {
	session *session
	handle  uint32
	target  string
	// count and credit are the protocol's delivery-count and link-credit.
	count, credit uint32
	drain         bool

	// A link to the client sends a partition's events, or else replies to requests.
	reader  *reader
	replies []*amqp.Message

	consume func(*amqp.Message) *condition
	// first and body are of a message that is arriving in several frames.
	first fields
	body  []byte
}

func (s *session) attach(attach fields) {
	name, clientReceives := field[string](attach, attachName), field[bool](attach, attachRole)
	source := field[string](attach.composite(attachSource), terminusAddress)
	l := &link{session: s, handle: attach.number(attachHandle), target: field[string](attach.composite(attachTarget), terminusAddress)}

	var refusal *condition
	switch {
	case !clientReceives:
		l.consume, refusal = s.consumerFor(l.target)
	case source != cbsAddress && source != managementAddress:
		l.reader, refusal = s.conn.openReader(source, attach)
	}
	if refusal != nil {
		// A refusal is an attach with no source or target, and then a detach that says why.
		s.send(codeAttach, name, l.handle, !clientReceives)
		l.detach(refusal)
		return
	}

	const mixed, settleFirst = uint8(2), uint8(0)
	senderMode := mixed
	if attach.has(attachSenderSettleMode) {
		senderMode = uint8(attach.number(attachSenderSettleMode))
	}
	s.links[l.handle] = l
	s.send(codeAttach, name, l.handle, !clientReceives, senderMode, settleFirst,
		described{codeSource, fields{source}}, described{codeTarget, fields{l.target}}, nil, nil, l.count, uint64(maxMessageSize))
	if !clientReceives {
		l.credit = window
		l.sendFlow()
	}
}

// detach ends the link. why is nil when the client asked for it.
func (l *link) detach(why *condition) {
	const closed = true
	s := l.session
	delete(s.links, l.handle)
	s.held = slices.DeleteFunc(s.held, func(f frame) bool { return f.fields[transferHandle] == l.handle })
	if why == nil {
		s.send(codeDetach, l.handle, closed)
		return
	}
	s.send(codeDetach, l.handle, closed, why.encoded())
}

func (l *link) sendFlow() {
	s := l.session
	s.send(codeFlow, s.nextIncoming, window, s.nextOutgoing, window, l.handle, l.count, l.credit, nil, l.drain)
}

func (l *link) flow(flow fields) {
	if l.consume == nil {
		// Messages that are on their way use up part of the credit.
		granted, onTheWay := flow.number(flowLinkCredit), l.count-flow.number(flowDeliveryCount)
		l.credit, l.drain = granted-min(granted, onTheWay), field[bool](flow, flowDrain)
	}
	if field[bool](flow, flowEcho) {
		l.sendFlow()
	}
}

// pump sends what there is credit and window for.
func (l *link) pump() {
	for l.consume == nil && l.credit > 0 && len(l.session.held) == 0 {
		message := l.next()
		if message == nil {
			break
		}
		l.count++
		l.credit--
		l.session.deliver(l.handle, message)
	}
	if l.drain && len(l.session.held) == 0 {
		l.count, l.credit = l.count+l.credit, 0
		l.sendFlow()
		l.drain = false
	}
}

func (l *link) next() (message *amqp.Message) {
	if l.reader != nil {
		return l.reader.next()
	}
	if len(l.replies) > 0 {
		message, l.replies = l.replies[0], l.replies[1:]
	}
	return message
}

func (l *link) transfer(f frame) {
	if l.first == nil {
		l.first = f.fields
	}
	l.body = append(l.body, f.payload...)
	switch {
	case l.consume == nil:
		l.detach(&condition{"amqp:not-allowed", "This link only sends."})
	case len(l.body) > maxMessageSize:
		l.detach(&condition{"amqp:link:message-size-exceeded", "The message is larger than 1 MB."})
	case !field[bool](f.fields, transferMore):
		l.accept(l.first, l.body)
		l.first, l.body = nil, nil
	}
}

func (l *link) accept(transfer fields, body []byte) {
	var message amqp.Message
	if err := message.UnmarshalBinary(body); err != nil {
		l.detach(&condition{"amqp:decode-error", err.Error()})
		return
	}
	l.count++
	l.credit--
	if refusal := l.consume(&message); refusal != nil {
		l.detach(refusal)
	} else if !field[bool](transfer, transferSettled) {
		const asReceiver, settled = true, true
		l.session.send(codeDisposition, asReceiver, transfer.number(transferDeliveryID), nil, settled, described{codeAccepted, fields{}})
	}
}
