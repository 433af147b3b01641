package nats

import (
	"cmp"
	"strings"

	natsgo "github.com/nats-io/nats.go"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify/internal/cloudevent"
)

// message is a structured CloudEvent, which both versions of the NATS binding accept.
func (s *Sender) message(t model.Transition) (*natsgo.Msg, error) {
	body, err := cloudevent.Encode(s.options.Installation, t)
	if err != nil {
		return nil, badPayload(err)
	}
	return &natsgo.Msg{
		Subject: s.subject(t),
		Header:  natsgo.Header{"Content-Type": {cloudevent.ContentType}},
		Data:    body,
	}, nil
}

func (s *Sender) subject(t model.Transition) string {
	return s.options.SubjectPrefix + "." + token(string(t.Event)) + "." + token(t.Finding.Detector)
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
