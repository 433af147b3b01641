// Package cafile loads extra certificate authorities from a file.
package cafile

import (
	"crypto/x509"
	"fmt"
	"os"
)

// Load returns the system's authorities together with those in a PEM file. For
// an empty path it returns nil, which a tls.Config takes to mean the system's.
func Load(path string) (*x509.CertPool, error) {
	if path == "" {
		return nil, nil
	}
	pem, err := os.ReadFile(path)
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
