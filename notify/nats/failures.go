package nats

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"

	natsgo "github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/watcherd/watcherd/notify"
)

// The server's error codes that the client has no names for.
const (
	storageExceeded  jetstream.ErrorCode = 10047
	messageTooLarge  jetstream.ErrorCode = 10054
	storeFailed      jetstream.ErrorCode = 10077
	maxBytesRequired jetstream.ErrorCode = 10113
	maxBytesExceeded jetstream.ErrorCode = 10122
)

func hasCode(err error, codes ...jetstream.ErrorCode) bool {
	refusal, refused := errors.AsType[*jetstream.APIError](err)
	return refused && slices.Contains(codes, refusal.ErrorCode)
}

func lacksJetStream(err error) bool {
	return errors.Is(err, natsgo.ErrNoResponders) || errors.Is(err, jetstream.ErrJetStreamNotEnabled) ||
		errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount)
}

func (s *Sender) noJetStream() string {
	if s.options.Domain != "" {
		return "JetStream is not enabled, or not reachable, in domain " + s.options.Domain
	}
	return "JetStream is not enabled"
}

func needsOperator(err error) error {
	return &notify.Failure{Outcome: notify.NeedsOperator, Err: fmt.Errorf("nats: %w", err)}
}

func badPayload(err error) error {
	return &notify.Failure{Outcome: notify.BadPayload, Err: fmt.Errorf("nats: %w", err)}
}

func (s *Sender) noStream(subject string) error {
	return needsOperator(fmt.Errorf("no JetStream stream takes %s: create one for %s.>, or let watcherd create it",
		subject, s.options.SubjectPrefix))
}

// failedTLS covers an untrusted server, and one that refuses the client's certificate.
func failedTLS(err error) bool {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	// Under TLS 1.3 the refusal comes after the handshake, as an alert that has no exported type.
	read, failed := errors.AsType[*net.OpError](err)
	return untrusted || errors.Is(err, natsgo.ErrTLS) || failed && read.Op == "remote error"
}

func (s *Sender) notConnected() error {
	cause := s.connectErr.Load()
	if cause == nil || *cause == nil {
		return errors.New("nats: not connected")
	}
	err := fmt.Errorf("not connected: %w", *cause)
	if failedTLS(err) || errors.Is(err, natsgo.ErrSecureConnWanted) || errors.Is(err, natsgo.ErrAuthorization) ||
		errors.Is(err, natsgo.ErrAuthExpired) || errors.Is(err, natsgo.ErrAuthRevoked) || errors.Is(err, natsgo.ErrAccountAuthExpired) {
		return needsOperator(err)
	}
	return fmt.Errorf("nats: %w", err)
}

func (s *Sender) classify(subject string, err error) error {
	if err == nil || notify.OutcomeOf(err) != notify.Retry {
		return err
	}
	refusal, refused := errors.AsType[*jetstream.APIError](err)
	switch denied := s.denied.Load(); {
	case errors.Is(err, natsgo.ErrMaxPayload), hasCode(err, messageTooLarge):
		return badPayload(err)
	case errors.Is(err, jetstream.ErrNoStreamResponse):
		return s.noStream(subject)
	case lacksJetStream(err):
		return needsOperator(fmt.Errorf("%s: %w", s.noJetStream(), err))
	case refused && refusal.Code < http.StatusInternalServerError:
		return needsOperator(err)
	case denied != nil:
		return needsOperator(*denied)
	}
	return fmt.Errorf("nats: %w", err)
}
