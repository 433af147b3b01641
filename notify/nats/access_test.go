package nats_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify"
	"github.com/watcherd/watcherd/notify/nats"
	"github.com/watcherd/watcherd/test/natstest"
)

func writeFile(t *testing.T, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, content, 0o600))
	return path
}

// selfSigned returns the files of a certificate that suits a server on loopback and a client alike.
func selfSigned(t *testing.T) (certFile, keyFile string) {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	must(t, err)
	return writeFile(t, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})),
		writeFile(t, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))
}

func TestClientCertificate(t *testing.T) {
	cert, key := selfSigned(t)
	otherCert, otherKey := selfSigned(t)
	for _, version := range []uint16{tls.VersionTLS12, tls.VersionTLS13} {
		config, err := server.GenTLSConfig(&server.TLSConfigOpts{CertFile: cert, KeyFile: key, CaFile: cert, Verify: true})
		must(t, err)
		config.MaxVersion, config.CipherSuites = version, nil
		srv := natstest.Start(t, func(o *server.Options) { o.TLSConfig, o.TLSVerify, o.TLSTimeout = config, true, 10 })
		o := nats.Options{URL: srv.URL(), CAFile: cert, CreateStream: true}
		settles(t, connect(t, o), transition("t"), notify.NeedsOperator, "tls")
		o.CertFile, o.KeyFile = otherCert, otherKey
		settles(t, connect(t, o), transition("t"), notify.NeedsOperator, "tls")
		o.CertFile, o.KeyFile = cert, key
		settles(t, connect(t, o), transition("t"), notify.Sent, "")
	}
}

func TestNKeySeed(t *testing.T) {
	user := func() (public, seedFile string) {
		pair, err := nkeys.CreateUser()
		must(t, err)
		public, err = pair.PublicKey()
		must(t, err)
		seed, err := pair.Seed()
		must(t, err)
		return public, writeFile(t, append(seed, '\n'))
	}
	public, known := user()
	_, unknown := user()
	srv := natstest.Start(t, func(o *server.Options) { o.Nkeys = []*server.NkeyUser{{Nkey: public}} })
	settles(t, connect(t, nats.Options{URL: srv.URL(), NKeySeedFile: unknown}), transition("t"), notify.NeedsOperator, "uthorization")
	settles(t, connect(t, nats.Options{URL: srv.URL(), NKeySeedFile: known, CreateStream: true}), transition("t"), notify.Sent, "")
}

func TestDomainThroughALeafNode(t *testing.T) {
	hub := natstest.Start(t, func(o *server.Options) {
		o.ServerName, o.JetStreamDomain, o.LeafNode = "hub", "hub", server.LeafNodeOpts{Host: "127.0.0.1", Port: server.RANDOM_PORT}
	})
	leaf := natstest.Start(t, func(o *server.Options) {
		o.ServerName, o.JetStreamDomain = "edge", "edge"
		o.LeafNode.Remotes = []*server.RemoteLeafOpts{{URLs: []*url.URL{hub.LeafURL()}}}
	})
	o := nats.Options{URL: leaf.URL(), Domain: "hub"}
	s := connect(t, o)
	for end := time.Now().Add(20 * time.Second); time.Now().Before(end) && streamCheck(t, s, true).Result != model.CheckOK; {
		<-time.After(20 * time.Millisecond)
	}
	diagnoses(t, s, false, model.CheckFailed, "--js-domain hub")

	o.CreateStream = true
	sender := connect(t, o)
	// The leaf node learns of the new stream's subjects a moment after it is made.
	for end := time.Now().Add(20 * time.Second); time.Now().Before(end) && sender.SendTransition(t.Context(), transition("t")) != nil; {
		<-time.After(20 * time.Millisecond)
	}
	if atHub, atLeaf := len(hub.Messages("WATCHERD")), len(leaf.Messages("WATCHERD")); atHub != 1 || atLeaf != 0 {
		t.Errorf("the hub has %d messages and the leaf node %d", atHub, atLeaf)
	}
	diagnoses(t, s, false, model.CheckOK, "stream WATCHERD takes")

	wrong := connect(t, nats.Options{URL: leaf.URL(), Domain: "nowhere", SubjectPrefix: "other", CreateStream: true})
	settles(t, wrong, transition("t"), notify.NeedsOperator, "domain nowhere")
	diagnoses(t, wrong, true, model.CheckFailed, "domain nowhere")
}
