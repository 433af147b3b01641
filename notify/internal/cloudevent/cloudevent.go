// Package cloudevent writes a transition or a rollout as NATS and webhooks both send it.
package cloudevent

import (
	"cmp"
	"encoding/json"
	"net/url"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"

	"github.com/watcherd/watcherd/model"
)

// ContentType is that of an event in structured mode.
const ContentType = event.ApplicationCloudEventsJSON

// Encode returns an event with the finding as its data. An error is the transition's own fault.
func Encode(installation string, t model.Transition) ([]byte, error) {
	e := newEvent(installation, t.ID, "watcherd.finding."+string(t.Event), t.Finding.Resource, t.Time)
	if t.Finding.Demo {
		e.SetExtension("demo", true)
	}
	return encode(e, t.Finding)
}

// RolloutID is the id of the event for a rollout's present outcome.
func RolloutID(r model.RolloutRecord) string { return r.ID + "-" + string(r.Outcome) }

// EncodeRollout returns an event with the record as its data.
func EncodeRollout(installation string, r model.RolloutRecord) ([]byte, error) {
	return encode(newEvent(installation, RolloutID(r), "watcherd.rollout."+string(r.Outcome), r.Resource, cmp.Or(r.FinishedAt, r.StartedAt)), r)
}

func newEvent(installation, id, kind, subject string, at time.Time) event.Event {
	e := event.New()
	e.SetID(id)
	e.SetSource("/watcherd/" + url.PathEscape(cmp.Or(installation, "default")))
	e.SetType(kind)
	e.SetSubject(model.Printable(subject))
	e.SetTime(at)
	return e
}

func encode[T model.Finding | model.RolloutRecord](e event.Event, data T) ([]byte, error) {
	if err := cmp.Or(e.SetData(event.ApplicationJSON, data), e.Validate()); err != nil {
		return nil, err
	}
	return json.Marshal(e)
}
