// Package natstest runs the real NATS server in process, with JetStream, on loopback.
package natstest

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/url"
	"strconv"
	"testing"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/watcherd/watcherd/model"
)

const patience = time.Minute

// Server keeps its port and its streams across Stop and Restart. Use it from the test's goroutine.
type Server struct {
	t       testing.TB
	options *server.Options
	server  *server.Server
	conn    *nats.Conn
}

// Start runs a server until the test ends. Each change may alter its options, as to ask for a token.
func Start(t testing.TB, changes ...func(*server.Options)) *Server {
	t.Helper()
	s := &Server{t: t, options: &server.Options{
		Host: "127.0.0.1", Port: server.RANDOM_PORT, JetStream: true, StoreDir: t.TempDir(), NoLog: true, NoSigs: true,
	}}
	for _, change := range changes {
		change(s.options)
	}
	t.Cleanup(s.Stop)
	s.Restart()
	return s
}

// URL is where the server listens, or will again.
func (s *Server) URL() string { return "nats://127.0.0.1:" + strconv.Itoa(s.options.Port) }

// LeafURL is where leaf nodes connect, if the options gave the server a port for them.
func (s *Server) LeafURL() *url.URL {
	s.t.Helper()
	state, err := s.server.Varz(nil)
	s.must(err)
	return &url.URL{Scheme: "nats", Host: "127.0.0.1:" + strconv.Itoa(state.LeafNode.Port)}
}

// Stop shuts the server down, if it runs.
func (s *Server) Stop() {
	if s.conn != nil {
		s.conn.Close()
	}
	if s.server != nil {
		s.server.Shutdown()
		s.server.WaitForShutdown()
	}
	s.conn, s.server = nil, nil
}

// Restart starts the server, stopping it first if it runs.
func (s *Server) Restart() {
	s.t.Helper()
	s.Stop()
	var err error
	s.server, err = server.NewServer(s.options.Clone())
	s.must(err)
	s.server.Start()
	if !s.server.ReadyForConnections(patience) {
		s.t.Fatal("natstest: the server did not start")
	}
	s.options.Port = s.server.Addr().(*net.TCPAddr).Port
}

// Reload changes the options of a running server, whose clients stay connected.
func (s *Server) Reload(change func(*server.Options)) {
	s.t.Helper()
	change(s.options)
	s.must(s.server.ReloadOptions(s.options.Clone()))
}

// JetStream is a client that lasts until the server stops.
func (s *Server) JetStream() jetstream.JetStream {
	s.t.Helper()
	if s.conn == nil {
		var err error
		s.conn, err = nats.Connect(s.URL(), nats.Timeout(patience),
			nats.Token(s.options.Authorization), nats.UserInfo(s.options.Username, s.options.Password))
		s.must(err)
	}
	js, err := jetstream.New(s.conn)
	s.must(err)
	return js
}

// CreateStream makes a stream as an operator would.
func (s *Server) CreateStream(name string, subjects ...string) {
	s.t.Helper()
	_, err := s.JetStream().CreateStream(s.t.Context(), jetstream.StreamConfig{Name: name, Subjects: subjects})
	s.must(err)
}

// Message is a stored message, decoded.
type Message struct {
	Subject string
	Header  nats.Header
	Event   event.Event
	Finding model.Finding
}

// Messages returns all that a stream holds, in order; none if it does not
// exist. One that is not a valid CloudEvent fails the test.
func (s *Server) Messages(stream string) []Message {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	found, err := s.JetStream().Stream(ctx, stream)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil
	}
	s.must(err)
	var messages []Message
	state := found.CachedInfo().State
	for seq := max(state.FirstSeq, 1); seq <= state.LastSeq; seq++ {
		raw, err := found.GetMsg(ctx, seq)
		s.must(err)
		m := Message{Subject: raw.Subject, Header: raw.Header}
		s.must(json.Unmarshal(raw.Data, &m.Event))
		s.must(m.Event.Validate())
		s.must(m.Event.DataAs(&m.Finding))
		messages = append(messages, m)
	}
	return messages
}

// Wait returns the stream's first message that matches, and fails the test after a minute without one.
func (s *Server) Wait(stream string, match func(Message) bool) Message {
	s.t.Helper()
	deadline := time.After(patience)
	for {
		messages := s.Messages(stream)
		for _, m := range messages {
			if match(m) {
				return m
			}
		}
		select {
		case <-time.After(50 * time.Millisecond):
		case <-deadline:
			for _, m := range messages {
				s.t.Logf("%s: %s", m.Subject, m.Finding.Summary)
			}
			s.t.Fatalf("natstest: none of the %d messages in %s matches", len(messages), stream)
		}
	}
}

func (s *Server) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatalf("natstest: %v", err)
	}
}
