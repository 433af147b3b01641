package daemon

import (
	"github.com/watcherd/watcherd/internal/config"
	"github.com/watcherd/watcherd/notify"
	"github.com/watcherd/watcherd/notify/nats"
)

func (d *destinations) openNATS(to *notify.Destination, n config.NATS, o Options) error {
	size, err := n.StreamSize()
	if err != nil {
		return err
	}
	sender, err := nats.New(nats.Options{
		URL: string(n.URL), Stream: n.Stream, CreateStream: n.CreateStream, SubjectPrefix: n.SubjectPrefix,
		DuplicateWindow: n.DuplicateWindow, MaxBytes: size, Domain: n.Domain, Installation: o.Config.Installation,
		CAFile: n.CAFile, CertFile: n.CertFile, KeyFile: n.KeyFile,
		CredentialsFile: n.CredentialsFile, NKeySeedFile: n.NKeySeedFile, Token: string(n.Token), User: n.User, Password: string(n.Password),
	})
	if err == nil {
		to.Kind, to.Transitions, d.nats = "nats", sender, append(d.nats, sender)
	}
	return err
}
