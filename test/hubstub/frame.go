package hubstub

import (
	"encoding/binary"
	"fmt"
	"io"
)

// Descriptors, from parts 2, 3 and 5 of the AMQP 1.0 specification.
const (
	codeOpen           = 0x10
	codeBegin          = 0x11
	codeAttach         = 0x12
	codeFlow           = 0x13
	codeTransfer       = 0x14
	codeDisposition    = 0x15
	codeDetach         = 0x16
	codeEnd            = 0x17
	codeClose          = 0x18
	codeError          = 0x1d
	codeAccepted       = 0x24
	codeSource         = 0x28
	codeTarget         = 0x29
	codeSASLMechanisms = 0x40
	codeSASLInit       = 0x41
	codeSASLOutcome    = 0x44
)

// The positions of the fields that the server reads.
const (
	openMaxFrameSize, openIdleTimeout = 2, 4

	beginNextOutgoingID, beginIncomingWindow = 1, 2

	attachName, attachHandle, attachRole, attachSenderSettleMode = 0, 1, 2, 3
	attachSource, attachTarget, attachProperties                 = 5, 6, 13
	terminusAddress, sourceFilter                                = 0, 7

	flowNextIncomingID, flowIncomingWindow        = 0, 1
	flowHandle, flowDeliveryCount, flowLinkCredit = 4, 5, 6
	flowDrain, flowEcho                           = 8, 9

	transferHandle, transferDeliveryID, transferSettled, transferMore = 0, 1, 4, 5

	detachHandle = 0
)

const (
	saslHeader = "AMQP\x03\x01\x00\x00"
	amqpHeader = "AMQP\x00\x01\x00\x00"

	headerSize   = 8
	minFrameSize = 512
	maxFrameSize = 64 << 10
)

type frame struct {
	channel uint16
	// code is zero for a heartbeat.
	code    uint64
	fields  fields
	payload []byte
}

func (f frame) bytes() []byte {
	b := []byte{0, 0, 0, 0, headerSize / 4, 0, 0, 0}
	if f.code >= codeSASLMechanisms {
		b[5] = 1
	}
	if f.code != 0 {
		b = append(encode(b, described{f.code, f.fields}), f.payload...)
	}
	binary.BigEndian.PutUint32(b, uint32(len(b)))
	binary.BigEndian.PutUint16(b[6:], f.channel)
	return b
}

func readFrame(r io.Reader) (frame, error) {
	header := make([]byte, headerSize)
	if _, err := io.ReadFull(r, header); err != nil {
		return frame{}, err
	}
	size, bodyAt := binary.BigEndian.Uint32(header), uint32(header[4])*4
	if bodyAt < headerSize || size < bodyAt || size > maxFrameSize {
		return frame{}, fmt.Errorf("a frame of %d bytes with its body at %d", size, bodyAt)
	}
	body := make([]byte, size-headerSize)
	if _, err := io.ReadFull(r, body); err != nil || size == bodyAt {
		return frame{}, err
	}
	value, payload, err := decode(body[bodyAt-headerSize:], 0)
	performative, _ := value.(described)
	list, isList := performative.value.(fields)
	if err != nil || !isList {
		return frame{}, errMalformed
	}
	return frame{binary.BigEndian.Uint16(header[6:]), performative.code, list, payload}, nil
}

// condition is an AMQP error.
type condition struct{ name, description string }

func (c *condition) Error() string { return c.name + ": " + c.description }

func (c *condition) encoded() described {
	return described{codeError, fields{symbol(c.name), c.description}}
}
