package config

import (
	"cmp"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/nats-io/nats.go"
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
	Rollouts        bool          `yaml:"rollouts"`
	RolloutsPrefix  string        `yaml:"rollouts_subject_prefix"`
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
	} else if slices.ContainsFunc(strings.Split(string(n.URL), ","), lacksHost) {
		r.add(key+".url", "must have the form nats://HOST:PORT, with commas between several")
	}
	signIns := []string{n.CredentialsFile, n.NKeySeedFile, string(n.Token), n.User}
	if len(slices.DeleteFunc(signIns, func(given string) bool { return given == "" })) > 1 {
		r.add(key, "give only one of credentials_file, nkey_seed_file, token and user")
	}
	if n.DuplicateWindow != 0 && n.DuplicateWindow < 100*time.Millisecond {
		r.add(key+".duplicate_window", "must be at least 100ms")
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
	_, err := n.StreamSize()
	r.addError(key+".max_bytes", err)
	if n.CertFile != "" || n.KeyFile != "" {
		r.keyPair(key, n.CertFile, n.KeyFile)
	}
	r.fileExists(key+".credentials_file", n.CredentialsFile)
	if n.NKeySeedFile != "" {
		_, err := nats.NkeyOptionFromSeed(n.NKeySeedFile)
		r.addError(key+".nkey_seed_file", err)
	}
	r.caFile(key+".ca_file", n.CAFile)
}

// lacksHost takes one server's URL, whose scheme may be left out.
func lacksHost(server string) bool {
	if server = strings.TrimSpace(server); !strings.Contains(server, "://") {
		server = "nats://" + server
	}
	u, err := url.Parse(server)
	return err != nil || u.Hostname() == ""
}
