package config

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/dustin/go-humanize"
)

// smallestStream is the server's default limit on one message, which must fit.
const smallestStream = 1 << 20

// NATS is a JetStream server.
type NATS struct {
	// URL is a secret because it may hold a password.
	URL             Secret        `yaml:"url"`
	Stream          string        `yaml:"stream"`
	CreateStream    bool          `yaml:"create_stream"`
	SubjectPrefix   string        `yaml:"subject_prefix"`
	DuplicateWindow time.Duration `yaml:"duplicate_window"`
	MaxBytes        string        `yaml:"max_bytes"`
	Domain          string        `yaml:"domain"`
	CredentialsFile string        `yaml:"credentials_file"`
	NKeySeedFile    string        `yaml:"nkey_seed_file"`
	Token           Secret        `yaml:"token"`
	User            string        `yaml:"user"`
	Password        Secret        `yaml:"password"`
	CAFile          string        `yaml:"ca_file"`
	CertFile        string        `yaml:"cert_file"`
	KeyFile         string        `yaml:"key_file"`
}

// StreamSize is MaxBytes as a number, or 0 if it is left out.
func (n NATS) StreamSize() (int64, error) {
	size, err := humanize.ParseBytes(cmp.Or(n.MaxBytes, "0"))
	if n.MaxBytes != "" && (err != nil || size < smallestStream || size > math.MaxInt64) {
		return 0, fmt.Errorf("%q is not a size of at least 1MiB, such as 500MB or 2GiB", n.MaxBytes)
	}
	return int64(size), nil
}

func (n NATS) check(r *report, key string) {
	if n.URL == "" {
		r.add(key+".url", "is required")
	}
	if (n.User == "") != (n.Password == "") {
		r.add(key, "user and password go together")
	}
	if n.Stream != "" {
		r.match(key+".stream", n.Stream, `[\w-]+`, "letters, digits, dashes and underscores")
	}
	if n.SubjectPrefix != "" {
		r.match(key+".subject_prefix", n.SubjectPrefix, `[\w-]+(\.[\w-]+)*`, "words joined by dots")
	}
	if n.Domain != "" {
		r.match(key+".domain", n.Domain, `[^\s.*>]+`, "a name with no dot, space or wildcard")
	}
	if _, err := n.StreamSize(); err != nil {
		r.add(key+".max_bytes", err.Error())
	}
	if (n.CertFile == "") != (n.KeyFile == "") {
		r.add(key, "cert_file and key_file go together")
	}
	r.fileExists(key+".credentials_file", n.CredentialsFile)
	r.fileExists(key+".nkey_seed_file", n.NKeySeedFile)
	r.fileExists(key+".cert_file", n.CertFile)
	r.fileExists(key+".key_file", n.KeyFile)
	r.fileExists(key+".ca_file", n.CAFile)
}
