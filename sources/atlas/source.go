// Package atlas reads one MongoDB Atlas project's private endpoints in AWS,
// Azure and Google Cloud, and knows what their states mean. It polls, and only reads.
//
// A request that is throttled, or fails at Atlas's end, is tried three times.
// If any request of a round still fails, the project is Unreadable and nothing
// in it is gone or mended.
package atlas

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/internal/poll"
	"github.com/watcherd/watcherd/sources/internal/publish"
	"github.com/watcherd/watcherd/util/httpurl"
)

// Options say which project to read, and how. Give one of the two pairs of credentials.
type Options struct {
	// Project is the 24-digit hexadecimal id. It is required.
	Project string
	// ClientID and ClientSecret are a service account's.
	ClientID, ClientSecret string
	// PublicKey and PrivateKey are an API key's.
	PublicKey, PrivateKey string
	// BaseURL defaults to https://cloud.mongodb.com.
	BaseURL string
	// Interval is the pause between rounds. The default is a minute. A round
	// makes three requests, and one more for each endpoint.
	Interval time.Duration
	// Recorder, if set, gets a timeline of what is seen.
	Recorder model.Recorder
	Logger   *slog.Logger
}

// Source reads one project.
type Source struct{ options Options }

// New checks the options. It makes no request.
func New(options Options) (*Source, error) {
	options.Project = strings.ToLower(options.Project)
	options.BaseURL = strings.TrimRight(cmp.Or(options.BaseURL, "https://cloud.mongodb.com"), "/")
	account, key := options.ClientID != "", options.PublicKey != ""
	switch {
	case !regexp.MustCompile(`^[0-9a-f]{24}$`).MatchString(options.Project):
		return nil, fmt.Errorf("the Atlas project id must be 24 hexadecimal digits, not %q", options.Project)
	case account == key, account != (options.ClientSecret != ""), key != (options.PrivateKey != ""):
		return nil, errors.New("give Atlas either a service account's client id and secret, or an API key's public and private key")
	case !safeForCredentials(options.BaseURL):
		return nil, errors.New("the Atlas URL must begin with https://, unless it is a loopback address")
	}
	return &Source{options: options}, nil
}

func safeForCredentials(address string) bool {
	u, ok := httpurl.Parse(address)
	return ok && (u.Scheme == "https" || net.ParseIP(u.Hostname()).IsLoopback())
}

// Scope is the project's id as an atlas:// id.
func (s *Source) Scope() string { return scope(s.options.Project) }

// Scopes holds only [Source.Scope].
func (s *Source) Scopes() []string { return []string{s.Scope()} }

// Run tells sink what is in the project. It returns nil when ctx ends, and
// before that only if the sink has stopped.
func (s *Source) Run(ctx context.Context, sink model.Sink) error {
	o := s.options
	return poll.Run(ctx, sink, poll.Options{
		Options: publish.Options{Scope: s.Scope(), Translator: NewTranslator(o.Project), Recorder: o.Recorder, Source: "atlas", Name: o.Project},
		List:    newClient(o).list, Interval: o.Interval, Logger: o.Logger,
	})
}

// service is Atlas's end of the connections in one region.
type service struct {
	ID    string   `json:"id"`
	AWS   []string `json:"interfaceEndpoints"`
	Azure []string `json:"privateEndpoints"`
	GCP   []string `json:"endpointGroupNames"`
}

func (c *client) list(ctx context.Context) (poll.Listing, error) {
	listing := poll.Listing{}
	for _, provider := range []string{"AWS", "AZURE", "GCP"} {
		// This list is a bare array, with no pages.
		path := "/privateEndpoint/" + provider + "/endpointService"
		services, err := get[[]service](ctx, c, path)
		if err != nil {
			return nil, fmt.Errorf("list %s endpoint services: %w", provider, err)
		}
		for _, service := range services {
			for _, id := range slices.Concat(service.AWS, service.Azure, service.GCP) {
				// Even a 404 fails the round: only the service's list says what is gone.
				e, err := get[endpoint](ctx, c, path+"/"+url.PathEscape(service.ID)+"/endpoint/"+url.PathEscape(id))
				if err == nil && e.nativeID() == "" {
					err = errors.New("the answer names no endpoint")
				}
				if err == nil {
					listing[e.nativeID()], err = json.Marshal(e)
				}
				if err != nil {
					return nil, fmt.Errorf("read endpoint %s: %w", id, err)
				}
			}
		}
	}
	return listing, nil
}
