package config

import "time"

// NATS is a JetStream server.
type NATS struct {
	// URL is a secret because it may hold a password.
	URL             Secret        `yaml:"url"`
	Stream          string        `yaml:"stream"`
	CreateStream    bool          `yaml:"create_stream"`
	SubjectPrefix   string        `yaml:"subject_prefix"`
	DuplicateWindow time.Duration `yaml:"duplicate_window"`
	CredentialsFile string        `yaml:"credentials_file"`
	Token           Secret        `yaml:"token"`
	User            string        `yaml:"user"`
	Password        Secret        `yaml:"password"`
	CAFile          string        `yaml:"ca_file"`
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
	r.fileExists(key+".credentials_file", n.CredentialsFile)
	r.fileExists(key+".ca_file", n.CAFile)
}
