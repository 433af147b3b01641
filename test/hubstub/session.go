package hubstub

import (
	"encoding/binary"
	"fmt"

	"github.com/Azure/go-amqp"
)

// window is the server's own session window and link credit, more than a test can use up.
const window uint32 = 1 << 30

// session uses the client's own channel number, as its links do the client's handles.
type session struct {
	conn    *conn
	channel uint16
	links   map[uint32]*link
	// nextIncoming and nextOutgoing count transfer frames. The client takes those below outgoingLimit.
	nextIncoming, nextOutgoing, outgoingLimit uint32
	nextDelivery                              uint32
	// held are transfer frames that wait for the client's window to open.
	held []frame
}

func beginSession(c *conn, begin frame) *session {
	s := &session{
		conn: c, channel: begin.channel, links: map[uint32]*link{},
		nextIncoming:  begin.fields.number(beginNextOutgoingID),
		outgoingLimit: begin.fields.number(beginIncomingWindow),
	}
	s.send(codeBegin, s.channel, s.nextOutgoing, window, window)
	return s
}

func (s *session) send(code uint64, list ...any) {
	s.conn.send(frame{channel: s.channel, code: code, fields: list})
}

// receive passes over frames for a link that is gone: the server may have just detached it.
func (s *session) receive(f frame) error {
	switch f.code {
	case codeAttach:
		s.attach(f.fields)
	case codeFlow:
		s.outgoingLimit = f.fields.number(flowNextIncomingID) + f.fields.number(flowIncomingWindow)
		s.release()
		if l := s.links[f.fields.number(flowHandle)]; l != nil && f.fields.has(flowHandle) {
			l.flow(f.fields)
		}
	case codeTransfer:
		s.nextIncoming++
		if l := s.links[f.fields.number(transferHandle)]; l != nil {
			l.transfer(f)
		}
	case codeDetach:
		if l := s.links[f.fields.number(detachHandle)]; l != nil {
			l.detach(nil)
		}
	case codeDisposition: // all that the server sends is settled already
	default:
		return fmt.Errorf("unexpected frame %#x", f.code)
	}
	return nil
}

// deliver sends a settled message, in as many frames as it takes.
func (s *session) deliver(handle uint32, message *amqp.Message) {
	const transferOverhead = 64
	payload, err := message.MarshalBinary()
	if err != nil {
		s.conn.server.t.Errorf("hubstub: %v", err)
	}
	tag := binary.BigEndian.AppendUint32(nil, s.nextDelivery)
	for len(payload) > 0 {
		size := min(len(payload), s.conn.frameSize-transferOverhead)
		const format, settled = uint32(0), true
		more := size < len(payload)
		s.held = append(s.held, frame{s.channel, codeTransfer, fields{handle, s.nextDelivery, tag, format, settled, more}, payload[:size]})
		payload = payload[size:]
	}
	s.nextDelivery++
	s.release()
}

func (s *session) release() {
	for len(s.held) > 0 && s.nextOutgoing < s.outgoingLimit {
		s.conn.send(s.held[0])
		s.held = s.held[1:]
		s.nextOutgoing++
	}
}
