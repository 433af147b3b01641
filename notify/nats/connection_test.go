package nats

import (
	"crypto/x509"
	"encoding/pem"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/watcherd/watcherd/test/natstest"
)

func TestCAFileAddsToTheSystemsAuthorities(t *testing.T) {
	issuer := httptest.NewTLSServer(nil)
	issuer.Close()
	path := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: issuer.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	sender, err := New(Options{URL: natstest.Start(t).URL(), CAFile: path})
	if err != nil {
		t.Fatal(err)
	}
	defer sender.Close()
	want, err := x509.SystemCertPool()
	if err != nil {
		t.Fatal(err)
	}
	want.AddCert(issuer.Certificate())
	if got, err := sender.js().Conn().Opts.RootCAsCB(); err != nil || !got.Equal(want) {
		t.Errorf("the authorities are not the system's and the file's: %v", err)
	}
}
