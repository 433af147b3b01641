// Package nats publishes each transition to JetStream as a CloudEvent.
//
// A transition counts as sent only when a stream has acknowledged it, and its
// id lets the stream drop a repeat. The client buffers nothing: while the server
// is away, transitions wait in the outbox and the connection keeps trying. A
// missing stream and refused credentials need an operator; a message larger
// than the server or stream allows can never be sent.
package nats

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	natsgo "github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Options configure a [Sender].
type Options struct {
	// URL is one server, or several with commas between.
	URL string
	// Stream is the stream that must take the messages. Left out, any may, and
	// one that is created is named WATCHERD.
	Stream string
	// CreateStream makes the stream if it is missing. One that exists is never changed.
	CreateStream bool
	// Rollouts makes a sender of rollouts. Its defaults are then the stream WATCHERD_ROLLOUTS and the prefix "watcherd.rollouts".
	Rollouts bool
	// SubjectPrefix comes before EVENT.DETECTOR. Default "watcherd.findings".
	SubjectPrefix string
	// DuplicateWindow is how long a created stream remembers ids. Default 24 h.
	// A repeat that comes later is stored twice; a longer one costs the server memory.
	DuplicateWindow time.Duration
	// MaxBytes bounds a created stream, which then drops its oldest messages.
	// Default: no bound, which some accounts refuse.
	MaxBytes int64
	// Domain is the JetStream domain that has the stream, if the server is a leaf node outside it.
	Domain string
	// Installation goes in each event's source. Default "default".
	Installation string

	// Give at most one of CredentialsFile, NKeySeedFile, Token, and User with Password.
	CredentialsFile string
	NKeySeedFile    string
	Token           string
	User, Password  string
	// CAFile holds authorities to trust beside the system's, in PEM. It turns TLS on.
	CAFile string
	// CertFile and KeyFile hold a client certificate and its key, in PEM. They turn TLS on.
	CertFile, KeyFile string
}

const requestTimeout = 5 * time.Second

// Sender is a notify.TransitionSender.
type Sender struct {
	options Options

	mu     sync.Mutex
	client jetstream.JetStream
	closed bool

	// connectErr is why the last try to connect failed, and denied the last
	// refusal of a subject. The client reports both only to callbacks.
	connectErr, denied atomic.Pointer[error]
}

// New checks the options and starts connecting. A server that is down is no error.
func New(o Options) (*Sender, error) {
	if o.Rollouts {
		o.SubjectPrefix = cmp.Or(o.SubjectPrefix, "watcherd.rollouts")
	}
	o.SubjectPrefix = cmp.Or(o.SubjectPrefix, "watcherd.findings")
	o.DuplicateWindow = cmp.Or(o.DuplicateWindow, 24*time.Hour)
	if err := o.check(); err != nil {
		return nil, fmt.Errorf("nats: %w", err)
	}
	s := &Sender{options: o}
	if err := s.connect(); err != nil {
		return nil, fmt.Errorf("nats: %w", err)
	}
	return s, nil
}

func (o Options) check() error {
	for server := range strings.SplitSeq(o.URL, ",") {
		server = strings.TrimSpace(server)
		if !strings.Contains(server, "://") {
			server = "nats://" + server
		}
		// The parser's error would quote the URL, which may hold a password.
		if u, err := url.Parse(server); err != nil || u.Hostname() == "" {
			return errors.New("the URL is not of the form nats://HOST:PORT")
		}
	}
	for token := range strings.SplitSeq(o.SubjectPrefix, ".") {
		if token == "" || strings.ContainsAny(token, "*> \t\r\n") {
			return fmt.Errorf("the subject prefix %q has an empty part, a space or a wildcard", o.SubjectPrefix)
		}
	}
	signIns := slices.DeleteFunc([]string{o.CredentialsFile, o.NKeySeedFile, o.Token, o.User}, func(given string) bool { return given == "" })
	switch {
	case strings.ContainsAny(o.Domain, ".*> \t\r\n"):
		return fmt.Errorf("the domain %q has a dot, space or wildcard", o.Domain)
	case strings.ContainsAny(o.Stream, ".*>/\\ \t\r\n"):
		return fmt.Errorf("the stream name %q has a dot, slash, space or wildcard", o.Stream)
	case o.DuplicateWindow < 100*time.Millisecond:
		return errors.New("the duplicate window is under 100 ms")
	case o.MaxBytes < 0:
		return errors.New("the stream's size limit is negative")
	case len(signIns) > 1:
		return errors.New("give only one of a credentials file, an NKey seed, a token and a user")
	case (o.CertFile == "") != (o.KeyFile == ""):
		return errors.New("a client certificate and its key go together")
	case o.Password != "" && o.User == "":
		return errors.New("a password needs a user")
	}
	return nil
}

func (s *Sender) send(ctx context.Context, message *natsgo.Msg) error {
	if err := s.connect(); err != nil {
		return needsOperator(err)
	}
	if !s.js().Conn().IsConnected() {
		return s.notConnected()
	}
	s.denied.Store(nil)
	err := s.publish(ctx, message)
	if err != nil && s.streamIsMissing(ctx, message.Subject, err) {
		if !s.options.CreateStream {
			return s.noStream(message.Subject)
		}
		if err = s.createStream(ctx); err == nil {
			err = s.publish(ctx, message)
		}
	}
	return s.classify(message.Subject, err)
}

func (s *Sender) publish(ctx context.Context, message *natsgo.Msg) error {
	options := []jetstream.PublishOpt{jetstream.WithRetryAttempts(0)}
	if s.options.Stream != "" {
		options = append(options, jetstream.WithExpectStream(s.options.Stream))
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	// An acknowledgement that says "duplicate" is success too.
	_, err := s.js().PublishMsg(ctx, message, options...)
	if hasCode(err, storeFailed) && s.exceedsStream(ctx, message) {
		return badPayload(fmt.Errorf("the message is larger than the whole stream may be: %w", err))
	}
	return err
}
