package config

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/watcherd/watcherd/internal/input"
)

// Files are the paths that the _file keys name: secrets, certificates and credentials, all of which get rotated.
type Files []string

// Fingerprint changes when any of the files does.
func (f Files) Fingerprint() string {
	hash := sha256.New()
	for _, path := range f {
		content, err := input.ReadFile(path, input.Options{Limit: largestFile, Verbatim: true})
		fmt.Fprintln(hash, len(content), string(content), err != nil)
	}
	return hex.EncodeToString(hash.Sum(nil))
}
