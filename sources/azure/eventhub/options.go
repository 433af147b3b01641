package eventhub

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azeventhubs/v2"
	"github.com/coder/websocket"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/util/redact"
)

// Checkpoints keeps how far each partition has been read.
type Checkpoints interface {
	Checkpoints(ctx context.Context, source string) ([]model.Checkpoint, error)
	// SaveCheckpoint never lowers a partition's Sequence.
	SaveCheckpoint(ctx context.Context, checkpoint model.Checkpoint) error
	ResetCheckpoint(ctx context.Context, source, partition string) error
}

// Options configure a [Consumer]. Give Namespace and Credential, or ConnectionString.
type Options struct {
	// Namespace is a host name, such as example.servicebus.windows.net.
	Namespace  string
	Credential azcore.TokenCredential
	// ConnectionString may name the hub in its EntityPath.
	ConnectionString string
	// Name is the hub's.
	Name string
	// ConsumerGroup is $Default unless set. Nothing else may read it.
	ConsumerGroup string
	// WebSocket connects on port 443, and through the environment's proxy.
	WebSocket bool
	// TLS replaces the system's roots, for a private cloud. It may be nil.
	TLS         *tls.Config
	Checkpoints Checkpoints
	// Recorder, if set, is told when the hub is readable and when it is not.
	Recorder model.Recorder
	Logger   *slog.Logger

	// Lookback is how far back a first start reads: one hour unless set. More
	// delays the newest records; less leaves recent changes without an actor.
	Lookback time.Duration
	// ProbeInterval is how often the hub is asked how far its partitions reach:
	// 15 s unless set. More delays news of an outage and of its end; less
	// spends the namespace's allowance of management calls.
	ProbeInterval time.Duration
	// Timeout is how long the hub has to answer, to open a partition, or to
	// send an event that it is known to hold: 30 s unless set. Too little
	// reconnects over a slow link for nothing.
	Timeout time.Duration
	// RetryDelay is the first wait before reconnecting: 1 s unless set. It
	// grows to thirty times that while the failures go on.
	RetryDelay time.Duration
	// Now is time.Now unless set.
	Now func() time.Time
}

var (
	hostName   = regexp.MustCompile(`^[\w.:\[\]-]+$`)
	entityName = regexp.MustCompile(`^[\w$.-]+$`)
)

// complete checks the options and fills in what was left out. Its errors quote
// no value, since a mistyped connection string can put the key in any of them.
func (o *Options) complete() error {
	switch {
	case o.Checkpoints == nil:
		return errors.New("a store for checkpoints is required")
	case o.Namespace != "" && o.ConnectionString == "" && o.Credential == nil:
		return errors.New("a namespace needs a credential")
	case min(o.Lookback, o.ProbeInterval, o.Timeout, o.RetryDelay) < 0:
		return errors.New("a duration is negative")
	}
	if err := o.completeAddress(); err != nil {
		return err
	}
	o.Lookback = cmp.Or(o.Lookback, time.Hour)
	o.ProbeInterval = cmp.Or(o.ProbeInterval, 15*time.Second)
	o.Timeout = cmp.Or(o.Timeout, 30*time.Second)
	o.RetryDelay = cmp.Or(o.RetryDelay, time.Second)
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	if o.Now == nil {
		o.Now = time.Now
	}
	return nil
}

// CheckAddress returns the error that [New] would give for the namespace, the
// connection string, the hub's name or the consumer group.
func (o Options) CheckAddress() error { return o.completeAddress() }

// Host is the namespace's, however that is given. It is empty if there is none.
func (o Options) Host() string {
	_ = o.completeAddress() // New reports it.
	return o.Namespace
}

func (o *Options) completeAddress() error {
	if (o.Namespace == "") == (o.ConnectionString == "") {
		return errors.New("give either a namespace or a connection string")
	}
	if o.ConnectionString != "" {
		if err := o.readConnectionString(); err != nil {
			return err
		}
	}
	o.ConsumerGroup = cmp.Or(o.ConsumerGroup, azeventhubs.DefaultConsumerGroup)
	switch {
	case !hostName.MatchString(o.Namespace):
		return errors.New("the namespace must be a host name, such as example.servicebus.windows.net")
	case o.Name == "":
		return errors.New("the hub's name is required")
	case !entityName.MatchString(o.Name) || !entityName.MatchString(o.ConsumerGroup):
		return errors.New("the names of the hub and consumer group may hold only letters, digits, dots, hyphens and underscores")
	}
	return nil
}

func (o *Options) readConnectionString() error {
	o.ConnectionString = strings.TrimSpace(o.ConnectionString)
	parsed, err := azeventhubs.ParseConnectionString(o.ConnectionString)
	if err != nil {
		return errors.New("the connection string must have the form Endpoint=sb://HOST/;SharedAccessKeyName=NAME;SharedAccessKey=KEY")
	}
	o.Namespace = parsed.FullyQualifiedNamespace
	if parsed.EntityPath != nil {
		if o.Name != "" && !strings.EqualFold(o.Name, *parsed.EntityPath) {
			return errors.New("the connection string's EntityPath is not the hub's name")
		}
		o.Name = *parsed.EntityPath
	}
	return nil
}

// connect makes a client, which dials on first use.
func (o *Options) connect() (*azeventhubs.ConsumerClient, error) {
	// The SDK's retries would hide an outage, so the consumer does its own.
	options := &azeventhubs.ConsumerClientOptions{
		ApplicationID: "watcherd",
		RetryOptions:  azeventhubs.RetryOptions{MaxRetries: -1},
		TLSConfig:     o.TLS.Clone(),
	}
	if o.WebSocket {
		options.NewWebSocketConn = o.dialWebSocket
	}
	if o.ConnectionString == "" {
		return azeventhubs.NewConsumerClient(o.Namespace, o.Name, o.ConsumerGroup, o.Credential, options)
	}
	name := o.Name
	if parsed, err := azeventhubs.ParseConnectionString(o.ConnectionString); err == nil && parsed.EntityPath != nil {
		name = "" // the SDK refuses to be told twice
	}
	return azeventhubs.NewConsumerClientFromConnectionString(o.ConnectionString, name, o.ConsumerGroup, options)
}

func (o *Options) dialWebSocket(ctx context.Context, to azeventhubs.WebSocketConnParams) (net.Conn, error) {
	client := &http.Client{Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: o.TLS.Clone(), DisableKeepAlives: true}}
	socket, _, err := websocket.Dial(ctx, to.Host, &websocket.DialOptions{HTTPClient: client, Subprotocols: []string{"amqp"}}) //nolint:bodyclose // The socket owns it.
	if err != nil {
		return nil, err
	}
	return websocket.NetConn(context.WithoutCancel(ctx), socket, websocket.MessageBinary), nil
}

// describe makes an error fit to log and report. A server may quote the token that it refuses.
func describe(err error) string {
	return model.Clip(model.Printable(redact.Text(err.Error())), 500)
}
