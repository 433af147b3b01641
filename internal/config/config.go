// Package config reads watcherd's configuration file.
//
// Every mistake is refused at start with its file, line and key. No error
// quotes a secret, and a [Secret] prints as a mask.
//
// The file is parsed with goccy/go-yaml, and not with the go.yaml.in/yaml that
// internal/snapshot uses. That one refuses valid YAML 1.2 which this file may
// hold, such as {url: https://host/?a=b}, and often gives a syntax error the
// line of its section, or none.
package config

import (
	"log/slog"
	"time"

	"github.com/watcherd/watcherd/internal/engine"
	"github.com/watcherd/watcherd/model"
)

// Config is the whole configuration. docs/configuration.md describes each key,
// and a test keeps the two in step.
type Config struct {
	Listen    string `yaml:"listen"`
	OpsListen string `yaml:"ops_listen"`
	// Store is a secret because a database's URL may hold a password.
	Store        Secret          `yaml:"store"`
	Lease        time.Duration   `yaml:"lease"`
	Heartbeat    Heartbeat       `yaml:"heartbeat"`
	Installation string          `yaml:"installation"`
	Retention    time.Duration   `yaml:"retention"`
	API          API             `yaml:"api"`
	Sources      Sources         `yaml:"sources"`
	Watch        Watch           `yaml:"watch"`
	Evidence     Evidence        `yaml:"evidence"`
	Graces       engine.Graces   `yaml:"graces"`
	Policies     []engine.Policy `yaml:"policies"`
	Rules        []model.Rule    `yaml:"rules"`
	Schedules    Schedules       `yaml:"schedules"`
	Notify       Notify          `yaml:"notify"`
	ExternalURL  string          `yaml:"external_url"`

	// Files has no key: loading fills it in.
	Files Files
	// Warnings are the misspelt kinds that loading found.
	Warnings []Unmatched
	// positions are the lines of the keys, for mistakes that are found after loading.
	positions positions
}

// Heartbeat is a dead-man switch.
type Heartbeat struct {
	URL      Secret        `yaml:"url"`
	Interval time.Duration `yaml:"interval"`
}

// Evidence says what may be fetched to explain a finding.
type Evidence struct {
	Logs bool `yaml:"logs"`
}

// API guards the HTTP routes.
type API struct {
	Token       Secret `yaml:"token"`
	ReadToken   Secret `yaml:"read_token"`
	ReportToken Secret `yaml:"report_token"`
	// GuardedElsewhere lets a non-loopback address go without a token.
	GuardedElsewhere bool     `yaml:"guarded_elsewhere"`
	Hosts            []string `yaml:"hosts"`
	TLS              *TLS     `yaml:"tls"`
}

// TLS is the API's certificate.
type TLS struct {
	CertFile string `yaml:"cert_file"`
	KeyFile  string `yaml:"key_file"`
}

// Sources are what is watched.
type Sources struct {
	Kubernetes []Kubernetes `yaml:"kubernetes"`
	Azure      *Azure       `yaml:"azure"`
	AWS        []AWS        `yaml:"aws"`
	Atlas      *Atlas       `yaml:"atlas"`
}

// Kubernetes is one cluster.
type Kubernetes struct {
	Name       string   `yaml:"name"`
	Kubeconfig string   `yaml:"kubeconfig"`
	Context    string   `yaml:"context"`
	Credential string   `yaml:"credential"`
	Namespaces []string `yaml:"namespaces"`
	Skip       []string `yaml:"skip"`
	Groups     []string `yaml:"groups"`
	// Helm is nil when left out, which means on.
	Helm    *bool  `yaml:"helm"`
	Secrets bool   `yaml:"secrets"`
	RunsOn  string `yaml:"runs_on"`
}

// Azure is a set of subscriptions that one identity can read.
type Azure struct {
	Subscriptions     []string          `yaml:"subscriptions"`
	Credential        string            `yaml:"credential"`
	TenantID          string            `yaml:"tenant_id"`
	ClientID          string            `yaml:"client_id"`
	ClientSecret      Secret            `yaml:"client_secret"`
	Cloud             string            `yaml:"cloud"`
	ARMEndpoint       string            `yaml:"arm_endpoint"`
	AuthorityHost     string            `yaml:"authority_host"`
	CAFile            string            `yaml:"ca_file"`
	APIVersions       map[string]string `yaml:"api_versions"`
	UnsettledInterval time.Duration     `yaml:"unsettled_interval"`
	ChildrenInterval  time.Duration     `yaml:"children_interval"`
	ActivityInterval  time.Duration     `yaml:"activity_interval"`
	ResourceGraph     *bool             `yaml:"resource_graph"`
	BackendHealth     bool              `yaml:"backend_health"`
	Callers           map[string]string `yaml:"callers"`
	EventHub          *EventHub         `yaml:"event_hub"`
}

// EventHub is where the activity log is exported to.
type EventHub struct {
	Namespace        string `yaml:"namespace"`
	ConnectionString Secret `yaml:"connection_string"`
	Name             string `yaml:"name"`
	ConsumerGroup    string `yaml:"consumer_group"`
	WebSocket        bool   `yaml:"websocket"`
}

// AWS is one account.
type AWS struct {
	Account         string        `yaml:"account"`
	Regions         []string      `yaml:"regions"`
	Profile         string        `yaml:"profile"`
	AccessKeyID     string        `yaml:"access_key_id"`
	SecretAccessKey Secret        `yaml:"secret_access_key"`
	Endpoint        string        `yaml:"endpoint"`
	Interval        time.Duration `yaml:"interval"`
}

// Atlas is a set of MongoDB Atlas projects that one identity can read.
type Atlas struct {
	Projects     []string      `yaml:"projects"`
	ClientID     string        `yaml:"client_id"`
	ClientSecret Secret        `yaml:"client_secret"`
	PublicKey    string        `yaml:"public_key"`
	PrivateKey   Secret        `yaml:"private_key"`
	Endpoint     string        `yaml:"endpoint"`
	Interval     time.Duration `yaml:"interval"`
}

// Schedules say when the periodic jobs run.
type Schedules struct {
	Sweep     Schedule `yaml:"sweep"`
	Retention Schedule `yaml:"retention"`
}

// Secret is a value that must not be shown. Its key also has a _file form.
type Secret string

const mask = "[secret]"

func (Secret) String() string { return mask }

// LogValue implements [slog.LogValuer].
func (Secret) LogValue() slog.Value { return slog.StringValue(mask) }

// Default returns the configuration that a file's keys are laid over. It has no source.
func Default() Config {
	return Config{
		Listen:       "127.0.0.1:8080",
		Store:        "watcherd.db",
		Lease:        15 * time.Second,
		Heartbeat:    Heartbeat{Interval: time.Minute},
		Installation: "default",
		Retention:    30 * 24 * time.Hour,
		Notify:       Notify{Gather: 5 * time.Second, StormThreshold: 10, LookupByEmail: true},
		Graces:       engine.DefaultGraces(),
		Schedules:    Schedules{Sweep: "@every 1m", Retention: "17 * * * *"},
	}
}

// Engine returns the options of the engine that the configuration describes.
func (c Config) Engine() engine.Options {
	options := engine.Options{
		Graces: c.Graces, Installation: c.Installation, Watch: c.Watch.covers(), Polling: c.polling(), Policies: c.Policies, Logs: c.Evidence.Logs,
	}
	if azure := c.Sources.Azure; azure != nil {
		options.Callers = azure.Callers
	}
	return options
}
