package slackstub

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/gorilla/websocket"
)

// confirmWithin is how long Slack waits for an envelope to be confirmed.
const confirmWithin = 3 * time.Second

// socket is one Socket Mode connection.
type socket struct {
	conn      *websocket.Conn
	confirmed chan confirmation
}

type confirmation struct {
	EnvelopeID string `json:"envelope_id"`
	Payload    struct {
		Text   string          `json:"text"`
		Blocks json.RawMessage `json:"blocks"`
	} `json:"payload"`
}

// openConnection hands out an address that works once, as Slack's does.
func (s *Server) openConnection(token string) (Message, string) {
	switch token {
	case AppToken:
		s.tickets++
		s.ticket = fmt.Sprint("ticket-", s.tickets)
		return Message{result: result{URL: "ws" + strings.TrimPrefix(s.http.URL, "http") + "/link/" + s.ticket}}, ""
	case Token:
		return Message{}, "not_allowed_token_type"
	}
	return Message{}, "invalid_auth"
}

func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	valid := s.ticket == r.PathValue("ticket")
	s.ticket = ""
	s.mu.Unlock()
	if !valid {
		http.Error(w, "unknown ticket", http.StatusUnauthorized)
		return
	}
	upgrader := websocket.Upgrader{CheckOrigin: func(*http.Request) bool { return true }}
	conn, err := upgrader.Upgrade(w, r, nil)
	if err != nil {
		return
	}
	defer conn.Close()
	if conn.WriteMessage(websocket.TextMessage, []byte(`{"type":"hello","num_connections":1}`)) != nil {
		return
	}
	current := &socket{conn: conn, confirmed: make(chan confirmation, 100)}
	s.update(func() { s.socket = current })
	defer s.forget(current)
	done := make(chan struct{})
	defer close(done)
	go ping(conn, done)
	for {
		var c confirmation
		if conn.ReadJSON(&c) != nil {
			return
		}
		current.confirmed <- c
	}
}

func ping(conn *websocket.Conn, done <-chan struct{}) {
	for {
		select {
		case <-done:
			return
		case <-time.After(5 * time.Second):
			_ = conn.WriteControl(websocket.PingMessage, nil, time.Now().Add(time.Second))
		}
	}
}

func (s *Server) forget(old *socket) {
	s.update(func() {
		if s.socket == old {
			s.socket = nil
		}
	})
}

func (s *Server) connected() (current *socket) {
	s.t.Helper()
	s.Wait("a Socket Mode connection", func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		current = s.socket
		return current != nil
	})
	return current
}

// Disconnect asks the app to connect again, as Slack does every few hours.
func (s *Server) Disconnect() {
	s.t.Helper()
	current := s.connected()
	s.forget(current)
	if err := current.conn.WriteMessage(websocket.TextMessage, []byte(`{"type":"disconnect","reason":"refresh_requested"}`)); err != nil {
		s.t.Fatalf("slackstub: %v", err)
	}
}

// Press has [UserName] press the button with a label, on a message as it was
// when it was read. It waits for a connection, and fails the test unless the app confirms in time.
func (s *Server) Press(m Message, label string) {
	s.t.Helper()
	i := slices.IndexFunc(m.Buttons, func(b Button) bool { return b.Label == label })
	if i < 0 {
		s.t.Fatalf("slackstub: no button %q among %+v", label, m.Buttons)
	}
	s.send("interactive", fmt.Sprintf(`{"type":"block_actions","user":{"id":%q,"username":%[2]q,"name":%[2]q},"channel":{"id":%q},
		"container":{"type":"message","message_ts":%q},
		"actions":[{"type":"button","block_id":"b1","action_id":%q,"value":%q,"action_ts":"1700000001.000001"}]}`,
		UserID, UserName, m.Channel, m.TS, m.Buttons[i].ActionID, m.Buttons[i].Value))
}

// Command has [UserName] type /watcherd and some text, and returns the answer.
func (s *Server) Command(text string) Message {
	s.t.Helper()
	c := s.send("slash_commands", fmt.Sprintf(
		`{"command":"/watcherd","text":%q,"user_id":%q,"user_name":%q,"channel_id":%q,"is_enterprise_install":"false"}`,
		text, UserID, UserName, ChannelID))
	m, code := read(request{text: c.Payload.Text, blocks: string(c.Payload.Blocks)})
	if code != "" {
		s.t.Fatalf("slackstub: the command's answer is refused: %s", code)
	}
	return m
}

func (s *Server) send(kind, payload string) (c confirmation) {
	s.t.Helper()
	current := s.connected()
	var id string
	s.update(func() { s.envelopes++; id = fmt.Sprint("envelope-", s.envelopes) })
	envelope := fmt.Sprintf(`{"envelope_id":%q,"type":%q,"accepts_response_payload":%t,"payload":%s}`, id, kind, kind == "slash_commands", payload)
	if err := current.conn.WriteMessage(websocket.TextMessage, []byte(envelope)); err != nil {
		s.t.Fatalf("slackstub: %v", err)
	}
	select {
	case c = <-current.confirmed:
	case <-time.After(confirmWithin):
	}
	if c.EnvelopeID != id {
		s.t.Fatalf("slackstub: %s was not confirmed within %s", id, confirmWithin)
	}
	return c
}
