package nats

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"time"

	natsgo "github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/watcherd/watcherd/util/cafile"
)

// connect starts a connection, unless there is one. The client usually reconnects by itself.
// It does not if the server closed the connection with an error, as it does for some oversized messages.
func (s *Sender) connect() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed || s.client != nil && !s.client.Conn().IsClosed() {
		return nil
	}
	credentials, err := s.options.credentials()
	if err != nil {
		return err
	}
	conn, err := natsgo.Connect(s.options.URL, append(credentials,
		natsgo.Name("watcherd"),
		natsgo.RetryOnFailedConnect(true),
		natsgo.MaxReconnects(-1),
		natsgo.ReconnectWait(500*time.Millisecond),
		natsgo.IgnoreAuthErrorAbort(),
		natsgo.ReconnectBufSize(-1),
		natsgo.PingInterval(10*time.Second),
		natsgo.FlusherTimeout(requestTimeout),
		natsgo.ConnectHandler(s.connected),
		natsgo.ReconnectHandler(s.connected),
		natsgo.ReconnectErrHandler(func(_ *natsgo.Conn, err error) { s.connectErr.Store(&err) }),
		natsgo.ErrorHandler(func(_ *natsgo.Conn, _ *natsgo.Subscription, err error) {
			if errors.Is(err, natsgo.ErrPermissionViolation) {
				s.denied.Store(&err)
			}
		}),
	)...)
	if err != nil {
		return err
	}
	var client jetstream.JetStream
	if s.options.Domain == "" {
		client, err = jetstream.New(conn)
	} else {
		client, err = jetstream.NewWithDomain(conn, s.options.Domain)
	}
	if err != nil {
		conn.Close()
		return err
	}
	// The server announces an account's own size limit only after the handshake.
	if conn.IsConnected() {
		_ = conn.FlushTimeout(requestTimeout)
	}
	s.client = client
	return nil
}

func (s *Sender) connected(*natsgo.Conn) {
	s.connectErr.Store(nil)
	if s.options.CreateStream && s.js() != nil {
		// This lets consumers bind before the first finding. Publishing reports any failure.
		_ = s.createStream(context.Background())
	}
}

// js is the present connection's client.
func (s *Sender) js() jetstream.JetStream {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.client
}

// Close ends the connection. Nothing is buffered, so nothing is lost.
func (s *Sender) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	s.client.Conn().Close()
}

func (o Options) credentials() ([]natsgo.Option, error) {
	var options []natsgo.Option
	switch {
	case o.CredentialsFile != "":
		options = append(options, natsgo.UserCredentials(o.CredentialsFile))
	case o.NKeySeedFile != "":
		nkey, err := natsgo.NkeyOptionFromSeed(o.NKeySeedFile)
		if err != nil {
			return nil, fmt.Errorf("the NKey seed in %s: %w", o.NKeySeedFile, err)
		}
		options = append(options, nkey)
	case o.Token != "":
		options = append(options, natsgo.Token(o.Token))
	case o.User != "":
		options = append(options, natsgo.UserInfo(o.User, o.Password))
	}
	if o.CAFile != "" {
		// The file is read again for each connection, so that it can be replaced.
		options = append(options, natsgo.ClientTLSConfig(nil, func() (*x509.CertPool, error) { return cafile.Load(o.CAFile) }))
	}
	if o.CertFile != "" {
		options = append(options, natsgo.ClientCert(o.CertFile, o.KeyFile))
	}
	return options, nil
}
