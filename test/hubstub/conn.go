package hubstub

import (
	"bufio"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"time"
)

// conn is one client's connection. Frames to it are queued, so that a client
// that does not read holds up no other.
type conn struct {
	server *Server
	// socket is the TCP connection, and stream is that or TLS over it.
	socket, stream net.Conn
	heartbeat      *time.Ticker
	wake           chan struct{}

	queue    net.Buffers
	finished bool
	// frameSize is the largest frame that the client takes. It is zero until the client has opened.
	frameSize int
	sessions  map[uint16]*session
	// claims are the paths that the client has shown a token for.
	claims map[string]bool
}

var errClosed = errors.New("closed by the client")

func newConn(s *Server, socket net.Conn) *conn {
	c := &conn{
		server: s, socket: socket, stream: socket,
		heartbeat: time.NewTicker(time.Hour), wake: make(chan struct{}, 1),
		sessions: map[uint16]*session{}, claims: map[string]bool{},
	}
	if s.options.TLS != nil {
		c.stream = tls.Server(socket, s.options.TLS)
	}
	return c
}

func (c *conn) readLoop() {
	r := bufio.NewReader(c.stream)
	err := c.handshake(r)
	for err == nil {
		var f frame
		if f, err = readFrame(r); err == nil && f.code != 0 {
			c.server.change(func() { err = c.receive(f) })
		}
	}
	c.server.change(func() {
		var reason fields
		if !errors.Is(err, errClosed) {
			reason = fields{(&condition{"amqp:connection:framing-error", err.Error()}).encoded()}
		}
		c.sessions, c.finished = nil, true
		c.send(frame{code: codeClose, fields: reason})
	})
}

func (c *conn) handshake(r io.Reader) error {
	exchange := func(header string) error {
		got := make([]byte, len(header))
		_, err := io.ReadFull(r, got)
		c.server.change(func() { c.enqueue([]byte(header)) })
		if err == nil && string(got) != header {
			return fmt.Errorf("protocol header %q, want %q", got, header)
		}
		return err
	}
	if err := exchange(saslHeader); err != nil {
		return err
	}
	c.server.change(func() { c.send(frame{code: codeSASLMechanisms, fields: fields{symbol("ANONYMOUS")}}) })
	f, err := readFrame(r)
	if err != nil {
		return err
	}
	if f.code != codeSASLInit || field[string](f.fields, 0) != "ANONYMOUS" {
		return errors.New("only SASL ANONYMOUS is offered")
	}
	c.server.change(func() { c.send(frame{code: codeSASLOutcome, fields: fields{uint8(0)}}) })
	return exchange(amqpHeader)
}

func (c *conn) receive(f frame) error {
	s := c.sessions[f.channel]
	switch {
	case f.code == codeOpen:
		return c.open(f.fields)
	case c.frameSize == 0:
		return errors.New("a frame before open")
	case f.code == codeClose:
		return errClosed
	case f.code == codeBegin && s == nil:
		c.sessions[f.channel] = beginSession(c, f)
		return nil
	case s == nil:
		return fmt.Errorf("no session on channel %d", f.channel)
	case f.code == codeEnd:
		delete(c.sessions, f.channel)
		s.send(codeEnd)
		return nil
	}
	return s.receive(f)
}

func (c *conn) open(open fields) error {
	c.frameSize = maxFrameSize
	if open.has(openMaxFrameSize) {
		c.frameSize = int(min(open.number(openMaxFrameSize), maxFrameSize))
	}
	if c.frameSize < minFrameSize {
		return fmt.Errorf("a frame size below %d", minFrameSize)
	}
	if idle := open.number(openIdleTimeout); idle > 0 {
		c.heartbeat.Reset(time.Duration(idle) * time.Millisecond / 2)
	}
	c.send(frame{code: codeOpen, fields: fields{"hubstub", nil, uint32(maxFrameSize)}})
	return nil
}

func (c *conn) send(f frame) { c.enqueue(f.bytes()) }

func (c *conn) enqueue(b []byte) {
	if !c.server.frozen {
		c.queue = append(c.queue, b)
	}
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

func (c *conn) writeLoop() {
	for finished := false; !finished; {
		select {
		case <-c.wake:
		case <-c.heartbeat.C:
			c.server.change(func() { c.send(frame{}) })
		}
		var queue net.Buffers
		c.server.mu.Lock()
		queue, c.queue, finished = c.queue, nil, c.finished
		c.server.mu.Unlock()
		if _, err := queue.WriteTo(c.stream); err != nil {
			c.socket.Close() // which ends the read loop, and so this one
		}
	}
	c.heartbeat.Stop()
	c.socket.Close()
	c.server.change(func() { delete(c.server.conns, c) })
}
