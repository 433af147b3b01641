// Package hubstub is a stand-in for Azure Event Hubs: an AMQP 1.0 server on
// loopback that the real SDK can read from and send to.
//
// It checks tokens, start positions and epochs, and keeps to link credit,
// session windows and frame sizes. A client that breaks the protocol is told why
// and disconnected. It shows how the SDK behaves, and not how Azure does.
package hubstub

import (
	"crypto/rand"
	"crypto/tls"
	"net"
	"sync"
	"testing"
	"time"
)

// Options configure a [Server].
type Options struct {
	// TLS makes the server speak TLS, as a client with a token credential requires.
	TLS *tls.Config
	// Token is the bearer token to accept, beside signatures made with the server's key.
	Token string
}

// Server is one namespace.
type Server struct {
	t       testing.TB
	options Options
	key     string
	address string
	running sync.WaitGroup

	// mu guards the rest, and all hubs, connections, sessions and links. No I/O happens under it.
	mu           sync.Mutex
	listener     net.Listener
	hubs         map[string]*Hub
	conns        map[*conn]struct{}
	frozen       bool
	refuseTokens bool
}

// Start listens on a free loopback port until the test ends.
func Start(t testing.TB, options Options) *Server {
	t.Helper()
	s := &Server{t: t, options: options, key: rand.Text(), hubs: map[string]*Hub{}, conns: map[*conn]struct{}{}}
	s.address = s.listen("127.0.0.1:0")
	t.Cleanup(s.Stop)
	return s
}

// Address is the namespace's host and port.
func (s *Server) Address() string { return s.address }

// CreateHub adds a hub whose partitions are numbered from 0.
func (s *Server) CreateHub(name string, partitions int) *Hub {
	s.mu.Lock()
	defer s.mu.Unlock()
	hub := &Hub{server: s, name: name, created: time.Now()}
	for range partitions {
		hub.partitions = append(hub.partitions, &partition{})
	}
	s.hubs[name] = hub
	return hub
}

// Stop closes the port and every connection. The hubs keep their events.
func (s *Server) Stop() {
	s.mu.Lock()
	listener := s.listener
	s.listener = nil
	s.mu.Unlock()
	if listener != nil {
		listener.Close()
	}
	s.DropConnections()
	s.running.Wait()
}

// Restart stops the server if it runs, and listens again on the same port.
func (s *Server) Restart() {
	s.t.Helper()
	s.Stop()
	s.listen(s.address)
}

// DropConnections cuts every connection without a word.
func (s *Server) DropConnections() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for c := range s.conns {
		c.socket.Close()
	}
}

// Freeze keeps connections open but sends nothing on them, like a network that
// drops packets, until the next [Server.Restart].
func (s *Server) Freeze() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.frozen = true
}

// RefuseTokens sets whether every new token is refused, as after a role is taken away.
func (s *Server) RefuseTokens(refuse bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refuseTokens = refuse
}

func (s *Server) listen(address string) string {
	s.t.Helper()
	listener, err := net.Listen("tcp", address)
	if err != nil {
		s.t.Fatalf("hubstub: %v", err)
	}
	s.mu.Lock()
	s.listener, s.frozen = listener, false
	s.mu.Unlock()
	s.running.Go(func() {
		for {
			socket, err := listener.Accept()
			if err != nil {
				return
			}
			s.accept(socket)
		}
	})
	return listener.Addr().String()
}

func (s *Server) accept(socket net.Conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.listener == nil {
		socket.Close()
		return
	}
	c := newConn(s, socket)
	s.conns[c] = struct{}{}
	s.running.Go(c.readLoop)
	s.running.Go(c.writeLoop)
}

// links lists the attached links of all connections.
func (s *Server) links() []*link {
	var links []*link
	for c := range s.conns {
		for _, session := range c.sessions {
			for _, l := range session.links {
				links = append(links, l)
			}
		}
	}
	return links
}

// change runs a change of state, and then sends whatever it has made sendable.
func (s *Server) change(apply func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	apply()
	for _, l := range s.links() {
		l.pump()
	}
}
