package nats

import (
	"cmp"
	"encoding/json"
	"net/url"
	"strings"

	"github.com/cloudevents/sdk-go/v2/event"
	natsgo "github.com/nats-io/nats.go"

	"github.com/watcherd/watcherd/model"
)

// message is a structured CloudEvent, which both versions of the NATS binding accept.
func (s *Sender) message(t model.Transition) (*natsgo.Msg, error) {
	e := event.New()
	e.SetID(t.ID)
	e.SetSource("/watcherd/" + url.PathEscape(s.options.Installation))
	e.SetType("watcherd.finding." + token(string(t.Event)))
	e.SetSubject(model.Printable(t.Finding.Resource))
	e.SetTime(t.Time)
	if t.Finding.Demo {
		e.SetExtension("demo", true)
	}
	if err := cmp.Or(e.SetData(event.ApplicationJSON, t.Finding), e.Validate()); err != nil {
		return nil, badPayload(err)
	}
	body, err := json.Marshal(e)
	if err != nil {
		return nil, badPayload(err)
	}
	return &natsgo.Msg{
		Subject: s.subject(t),
		Header:  natsgo.Header{"Content-Type": {event.ApplicationCloudEventsJSON}},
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
