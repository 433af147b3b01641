// Package cafile loads certificate authorities from a file.
package cafile

import (
	"crypto/x509"
	"fmt"
	"io"
	"os"
)

// maxSize is many times the size of a bundle of all public authorities.
const maxSize = 16 << 20

// Load returns the system's authorities together with those in a PEM file. For
// an empty path it returns nil, which a tls.Config takes to mean the system's.
func Load(path string) (*x509.CertPool, error) {
	if path == "" {
		return nil, nil
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		// The file must still work on a system whose own store cannot be read.
		roots = x509.NewCertPool()
	}
	return add(roots, path)
}

// LoadOnly is [Load], except that a file replaces the system's authorities.
func LoadOnly(path string) (*x509.CertPool, error) {
	if path == "" {
		return nil, nil
	}
	return add(x509.NewCertPool(), path)
}

func add(roots *x509.CertPool, path string) (*x509.CertPool, error) {
	pem, err := read(path)
	if err != nil {
		return nil, fmt.Errorf("read the CA file: %w", err)
	}
	if !roots.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("the CA file %s holds no PEM certificate", path)
	}
	return roots, nil
}

func read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxSize+1))
	if len(content) > maxSize {
		return nil, fmt.Errorf("%s is larger than %d MiB, the limit", path, maxSize>>20)
	}
	return content, err
}
