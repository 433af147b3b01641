// Package digest lets values that may be secret be compared without being kept.
package digest

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
)

// key is new in each process and never leaves it, so a recording's digests
// compare with each other and cannot confirm a guess at a value.
var key = rand.Text() //nolint:gochecknoglobals // It never changes, and UnmarshalJSON takes no arguments.

// Of returns a short digest of a named value. Equal values under two names get different ones.
func Of(name, value string) string {
	sum := sha256.Sum256([]byte(key + name + "=" + value))
	return base64.RawStdEncoding.EncodeToString(sum[:6])
}
