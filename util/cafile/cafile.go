// Package cafile loads extra certificate authorities from a file.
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
	pem, err := read(path)
	if err != nil {
		return nil, fmt.Errorf("read the CA file: %w", err)
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		// The file must still work on a system whose own store cannot be read.
		roots = x509.NewCertPool()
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
