// Package slackstub is a strict stand-in for Slack's chat methods, look-up by
// e-mail, incoming webhooks and Socket Mode, on loopback.
//
// It follows Slack's documentation on tokens, channels, threads, sizes and
// error codes, and refuses any block that it does not know. It shares no code
// with the client, and proves nothing about a live workspace.
package slackstub

import (
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// What the stand-in's workspace has.
const (
	Token     = "xoxb-stand-in"
	AppToken  = "xapp-stand-in"
	Channel   = "#deploys"
	ChannelID = "C0DEPLOYS"
	// TeamChannel is a second channel that the app is in.
	TeamChannel   = "#payments"
	TeamChannelID = "C0PAYMENTS"
	// The workspace's one member.
	UserID    = "U0DEPLOYER"
	UserName  = "deployer"
	UserEmail = "deployer@example.com"
	// ForeignChannel exists, but the app is not in it.
	ForeignChannel = "#general"
	// ArchivedChannel takes no messages.
	ArchivedChannel = "#retired"
)

// The methods, for [Fault] and [Server.Calls].
const (
	Post      = "chat.postMessage"
	Update    = "chat.update"
	Webhook   = "webhook"
	Ephemeral = "chat.postEphemeral"
	Lookup    = "users.lookupByEmail"
	Connect   = "apps.connections.open"
)

const (
	webhookPath = "/services/T0STUB/B0STUB/StandInSecret"
	patience    = time.Minute
)

// Message is a message as it now stands.
type Message struct {
	Channel, TS string
	// ThreadTS is the parent of a reply.
	ThreadTS  string
	Broadcast bool
	// Text is the top-level text as sent: what a notification shows.
	Text string
	// Shown is what a reader sees in the channel, without styles.
	Shown string
	// Code, Links and Pings are the code blocks, link targets and mentions in it.
	Code, Links, Pings []string
	Blocks             int
	Edits              int
	Buttons            []Button
	result             result
}

// result is what a method answers, other than a message.
type result struct {
	URL       string `json:"url,omitempty"`
	User      *user  `json:"user,omitempty"`
	MessageTS string `json:"message_ts,omitempty"`
}

type user struct {
	ID string `json:"id"`
}

// Button is one that a message offers.
type Button struct{ Label, ActionID, Value string }

// Contains reports whether a reader sees all the words.
func (m Message) Contains(words ...string) bool {
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(m.Shown, word) })
}

// Fault makes requests fail.
type Fault struct {
	// Method and Containing choose the requests, by method and by words in the text. Empty matches all.
	Method, Containing string
	// Times is how many requests fail. Zero means all, until [Server.Heal].
	Times int
	// Replies chooses only the posts in a thread.
	Replies bool
	// Code is Slack's error code. Status is the HTTP status, by default 200, or 400 for a webhook.
	Code   string
	Status int
	// RetryAfter, in seconds, answers 429 with that header.
	RetryAfter int
	// Hangup closes the connection without an answer.
	Hangup bool
	// Applied carries out the request before failing, as when only the answer is lost.
	Applied bool
}

// Server is safe for concurrent use.
type Server struct {
	t    testing.TB
	http *httptest.Server

	mu       sync.Mutex
	messages []Message
	notified []Notification
	posted   int
	calls    map[string]int
	faults   []*Fault
	delays   map[string]time.Duration
	stalled  bool
	interval time.Duration
	lastCall map[string]time.Time
	whispers []Message
	scopes   string
	// ticket is the one that may open the next connection.
	ticket             string
	tickets, envelopes int
	socket             *socket
	// changed is closed and replaced after each request.
	changed chan struct{}
}

// Start runs a stand-in until the test ends.
func Start(t testing.TB) *Server {
	s := newServer(t)
	s.http = httptest.NewServer(s.routes())
	t.Cleanup(s.http.Close)
	return s
}

func newServer(t testing.TB) *Server {
	return &Server{t: t, calls: map[string]int{}, lastCall: map[string]time.Time{}, delays: map[string]time.Duration{}, changed: make(chan struct{})}
}

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /api/{method}", s.serveAPI)
	mux.HandleFunc("POST /api/auth.test", s.serveIdentity)
	mux.HandleFunc("POST /api/users.conversations", s.serveIdentity)
	mux.HandleFunc("POST /services/", s.serveWebhook)
	mux.HandleFunc("GET /link/{ticket}", s.serveSocket)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		stalled, delay := s.stalled, s.delays[path.Base(r.URL.Path)]
		if r.URL.Path == webhookPath {
			delay = s.delays[Webhook]
		}
		s.mu.Unlock()
		if stalled {
			// The server notices that the client has gone only once the body is read.
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
			return
		}
		// The answer is buffered until this returns.
		mux.ServeHTTP(w, r)
		if delay > 0 {
			select {
			case <-time.After(delay):
			case <-r.Context().Done():
			}
		}
	})
}

// Delay has a method carry out each request at once, and answer late, until [Server.Heal].
func (s *Server) Delay(method string, delay time.Duration) {
	s.update(func() { s.delays[method] = delay })
}

// Stall has every request read, and neither carried out nor answered, until [Server.Heal].
func (s *Server) Stall() { s.update(func() { s.stalled = true }) }

// update changes the server's state, and wakes whoever waits on it.
func (s *Server) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer func() {
		close(s.changed)
		s.changed = make(chan struct{})
	}()
	change()
}

// Whispers returns the messages that were shown to one member only.
func (s *Server) Whispers() []Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.whispers)
}

// APIURL stands for https://slack.com/api/.
func (s *Server) APIURL() string { return s.http.URL + "/api/" }

// WebhookURL posts to [Channel].
func (s *Server) WebhookURL() string { return s.http.URL + webhookPath }

// Fail adds a fault. The oldest one that matches a request applies.
func (s *Server) Fail(f Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = append(s.faults, &f)
}

// Heal removes all faults.
func (s *Server) Heal() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults, s.stalled = nil, false
	clear(s.delays)
}

// Limit answers 429 to a request that follows another of its method within interval.
func (s *Server) Limit(interval time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.interval = interval
}

// Delete removes a message, as an administrator might.
func (s *Server) Delete(ts string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.messages = slices.DeleteFunc(s.messages, func(m Message) bool { return m.TS == ts })
}

// Calls counts a method's requests, failed ones too.
func (s *Server) Calls(method string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls[method]
}

// Notification is a post or a reply as it was made. An edit notifies nobody.
type Notification struct {
	Message
	Time time.Time
}

// Notifications returns them all, oldest first.
func (s *Server) Notifications() []Notification {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.notified)
}

// Messages returns all messages, replies too, oldest first.
func (s *Server) Messages() []Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.messages)
}

// Posts returns the messages that are not replies.
func (s *Server) Posts() []Message { return s.Replies("") }

// Replies returns the thread under a message.
func (s *Server) Replies(ts string) []Message {
	return slices.DeleteFunc(s.Messages(), func(m Message) bool { return m.ThreadTS != ts })
}

// WaitPost returns the first message outside a thread that shows all the words.
func (s *Server) WaitPost(words ...string) Message {
	s.t.Helper()
	return s.WaitReply("", words...)
}

// WaitReply returns the first reply under a message that shows all the words.
func (s *Server) WaitReply(ts string, words ...string) (found Message) {
	s.t.Helper()
	s.Wait("a message with "+strings.Join(words, ", "), func() bool {
		for _, found = range s.Replies(ts) {
			if found.Contains(words...) {
				return true
			}
		}
		return false
	})
	return found
}

// Wait checks a condition now and after each request. After a minute it lists
// the messages and fails the test.
func (s *Server) Wait(what string, done func() bool) {
	s.t.Helper()
	deadline := time.After(patience)
	for {
		s.mu.Lock()
		changed := s.changed
		s.mu.Unlock()
		if done() {
			return
		}
		select {
		case <-changed:
		case <-deadline:
			for _, m := range s.Messages() {
				s.t.Logf("%s (thread %q):\n%s", m.TS, m.ThreadTS, m.Shown)
			}
			s.t.Fatalf("slackstub: waited in vain for %s", what)
		}
	}
}
