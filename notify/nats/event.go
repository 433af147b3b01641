package nats

import (
	"cmp"
	"context"
	"strings"

	natsgo "github.com/nats-io/nats.go"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify/internal/cloudevent"
)

// SendTransition implements notify.TransitionSender.
func (s *Sender) SendTransition(ctx context.Context, t model.Transition) error {
	body, err := cloudevent.Encode(s.options.Installation, t)
	if err != nil {
		return badPayload(err)
	}
	return s.send(ctx, s.message(t.ID, string(t.Event), t.Finding.Detector, body))
}

// SendRollouts implements notify.RolloutSender. Make the sender with [Options.Rollouts].
func (s *Sender) SendRollouts(ctx context.Context, rollouts []model.RolloutRecord) error {
	for _, r := range rollouts {
		body, err := cloudevent.EncodeRollout(s.options.Installation, r)
		if err != nil {
			return badPayload(err)
		}
		if err := s.send(ctx, s.message(cloudevent.RolloutID(r), string(r.Outcome), r.Kind, body)); err != nil {
			return err
		}
	}
	return nil
}

// message is a structured CloudEvent, which both versions of the NATS binding accept.
func (s *Sender) message(id, event, about string, body []byte) *natsgo.Msg {
	return &natsgo.Msg{
		Subject: s.options.SubjectPrefix + "." + token(event) + "." + token(about),
		Header:  natsgo.Header{"Content-Type": {cloudevent.ContentType}, natsgo.MsgIdHdr: {id}},
		Data:    body,
	}
}

// token makes a name one part of a subject, with no dot, space or wildcard.
func token(name string) string {
	return cmp.Or(strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= '0' && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, model.Clip(strings.ToLower(name), 100)), "_")
}
