// Package cloudevent writes a transition as NATS and webhooks both send it.
package cloudevent

import (
	"cmp"
	"encoding/json"
	"net/url"

	"github.com/cloudevents/sdk-go/v2/event"

	"github.com/watcherd/watcherd/model"
)

// ContentType is that of an event in structured mode.
const ContentType = event.ApplicationCloudEventsJSON

// Encode returns an event with the finding as its data. An error is the transition's own fault.
func Encode(installation string, t model.Transition) ([]byte, error) {
	e := event.New()
	e.SetID(t.ID)
	e.SetSource("/watcherd/" + url.PathEscape(cmp.Or(installation, "default")))
	e.SetType("watcherd.finding." + string(t.Event))
	e.SetSubject(model.Printable(t.Finding.Resource))
	e.SetTime(t.Time)
	if t.Finding.Demo {
		e.SetExtension("demo", true)
	}
	if err := cmp.Or(e.SetData(event.ApplicationJSON, t.Finding), e.Validate()); err != nil {
		return nil, err
	}
	return json.Marshal(e)
}
