package daemon

import (
	"github.com/watcherd/watcherd/internal/config"
	"github.com/watcherd/watcherd/notify"
	"github.com/watcherd/watcherd/notify/nats"
)

func (d *destinations) openNATS(to *notify.Destination, n config.NATS, o Options) error {
	sender, err := nats.New(nats.Options{
		URL: string(n.URL), Stream: n.Stream, CreateStream: n.CreateStream, SubjectPrefix: n.SubjectPrefix,
		DuplicateWindow: n.DuplicateWindow, Installation: o.Config.Installation, CAFile: n.CAFile,
		CredentialsFile: n.CredentialsFile, Token: string(n.Token), User: n.User, Password: string(n.Password),
	})
	if err == nil {
		to.Kind, to.Transitions, d.nats = "nats", sender, append(d.nats, sender)
	}
	return err
}
