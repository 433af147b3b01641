package cafile

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io/fs"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func write(t *testing.T, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestTheFileAddsToTheSystemsAuthorities(t *testing.T) {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	got, err := Load(write(t, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	if err != nil {
		t.Fatal(err)
	}
	want, err := x509.SystemCertPool()
	if err != nil {
		t.Fatal(err)
	}
	want.AddCert(server.Certificate())
	if !got.Equal(want) {
		t.Error("the pool is not the system's authorities and the file's")
	}
}

func TestLoadOnlyTrustsTheFileAlone(t *testing.T) {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	got, err := LoadOnly(write(t, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	want := x509.NewCertPool()
	if want.AddCert(server.Certificate()); err != nil || !got.Equal(want) {
		t.Errorf("the pool is not the file's authorities alone: %v", err)
	}
}

func TestNoPathMeansTheSystemsAuthorities(t *testing.T) {
	if pool, err := Load(""); pool != nil || err != nil {
		t.Errorf("got %v, %v", pool, err)
	}
}

func TestABadFileIsRefused(t *testing.T) {
	if _, err := Load(filepath.Join(t.TempDir(), "absent")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file: %v", err)
	}
	if _, err := Load(write(t, make([]byte, maxSize+1))); err == nil || !strings.Contains(err.Error(), "the limit") {
		t.Errorf("a huge file: %v", err)
	}
	path := write(t, []byte("not a certificate"))
	if _, err := Load(path); err == nil || !strings.Contains(err.Error(), path+" holds no PEM certificate") {
		t.Errorf("a file of text: %v", err)
	}
}
