package slackstub

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
)

// StartInMemory runs a stand-in with no socket, so that it can share the fake
// clock of testing/synctest. Only the transport that it returns reaches it.
func StartInMemory(t testing.TB) (*Server, *http.Transport) {
	s, pipes := newServer(t), &pipeListener{accepted: make(chan net.Conn), closed: make(chan struct{})}
	s.http = &httptest.Server{Listener: pipes, Config: &http.Server{Handler: s.routes()}}
	s.http.Start()
	transport := &http.Transport{DialContext: pipes.dial}
	t.Cleanup(func() {
		transport.CloseIdleConnections()
		s.http.Close()
	})
	return s, transport
}

type pipeListener struct {
	accepted chan net.Conn
	closed   chan struct{}
	closing  sync.Once
}

func (l *pipeListener) dial(context.Context, string, string) (net.Conn, error) {
	client, server := net.Pipe()
	select {
	case l.accepted <- server:
		return client, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.accepted:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Close() error {
	l.closing.Do(func() { close(l.closed) })
	return nil
}

func (l *pipeListener) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)} }
