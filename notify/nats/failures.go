package nats

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"

	natsgo "github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify"
)

// messageTooLarge is the server's code for a message over the stream's limit.
const messageTooLarge jetstream.ErrorCode = 10054

func needsOperator(err error) error {
	return &notify.Failure{Outcome: notify.NeedsOperator, Err: fmt.Errorf("nats: %w", err)}
}

func badPayload(err error) error {
	return &notify.Failure{Outcome: notify.BadPayload, Err: fmt.Errorf("nats: %w", err)}
}

func (s *Sender) noStream(t model.Transition) error {
	return needsOperator(fmt.Errorf("no JetStream stream takes %s: create one for %s.>, or let watcherd create it",
		s.subject(t), s.options.SubjectPrefix))
}

func (s *Sender) notConnected() error {
	cause := s.connectErr.Load()
	if cause == nil || *cause == nil {
		return errors.New("nats: not connected")
	}
	err := fmt.Errorf("not connected: %w", *cause)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	if untrusted || errors.Is(err, natsgo.ErrSecureConnWanted) || errors.Is(err, natsgo.ErrAuthorization) ||
		errors.Is(err, natsgo.ErrAuthExpired) || errors.Is(err, natsgo.ErrAuthRevoked) || errors.Is(err, natsgo.ErrAccountAuthExpired) {
		return needsOperator(err)
	}
	return fmt.Errorf("nats: %w", err)
}

func (s *Sender) classify(t model.Transition, err error) error {
	if err == nil || notify.OutcomeOf(err) != notify.Retry {
		return err
	}
	refusal, refused := errors.AsType[*jetstream.APIError](err)
	switch denied := s.denied.Load(); {
	case errors.Is(err, natsgo.ErrMaxPayload), refused && refusal.ErrorCode == messageTooLarge:
		return badPayload(err)
	case errors.Is(err, jetstream.ErrNoStreamResponse):
		return s.noStream(t)
	case errors.Is(err, natsgo.ErrNoResponders), errors.Is(err, jetstream.ErrJetStreamNotEnabled),
		errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount):
		return needsOperator(fmt.Errorf("JetStream is not enabled: %w", err))
	case refused && refusal.Code < http.StatusInternalServerError:
		return needsOperator(err)
	case denied != nil:
		return needsOperator(*denied)
	}
	return fmt.Errorf("nats: %w", err)
}
