package daemon

import (
	"fmt"

	"github.com/watcherd/watcherd/internal/config"
	"github.com/watcherd/watcherd/notify"
	"github.com/watcherd/watcherd/notify/nats"
	"github.com/watcherd/watcherd/notify/slack"
)

type destinations struct {
	all  []notify.Destination
	nats *nats.Sender
}

// newDestinations gives the names that key each outbox in the store, so they must not change.
func newDestinations(c config.Config) (d destinations, err error) {
	if s := c.Notify.Slack; s != nil {
		sender, err := slack.New(slack.Options{Token: string(s.Token), Channel: s.Channel, WebhookURL: string(s.WebhookURL), APIURL: s.APIURL})
		if err != nil {
			return d, fmt.Errorf("notify.slack: %w", err)
		}
		d.all = append(d.all, notify.Destination{Name: "slack", Alerts: sender})
	}
	if n := c.Notify.NATS; n != nil {
		d.nats, err = nats.New(nats.Options{
			URL: string(n.URL), Stream: n.Stream, CreateStream: n.CreateStream, SubjectPrefix: n.SubjectPrefix,
			DuplicateWindow: n.DuplicateWindow, Installation: c.Installation, CAFile: n.CAFile,
			CredentialsFile: n.CredentialsFile, Token: string(n.Token), User: n.User, Password: string(n.Password),
		})
		if err != nil {
			return d, fmt.Errorf("notify.nats: %w", err)
		}
		d.all = append(d.all, notify.Destination{Name: "nats", Transitions: d.nats})
	}
	return d, nil
}

func (d destinations) close() {
	if d.nats != nil {
		d.nats.Close()
	}
}
