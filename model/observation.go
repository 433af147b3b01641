package model

import (
	"context"
	"encoding/json"
	"time"
)

// Observation is what a source has learnt since it last spoke.
type Observation struct {
	// Scope is the id of what the source reads: "k8s://prod", "/subscriptions/ID".
	// Its resources are judged only once it is Synced, and never while it is Unreadable.
	Scope string
	// Resources are new or changed. Sending an unchanged one is harmless.
	Resources []Resource
	// Gone are the ids of resources that a delete or a complete listing has proved gone.
	Gone []string
	// Changes and Deployments may concern any scope.
	Changes     []Change
	Deployments []Deployment
	// Logs may too.
	Logs []Logs
	// Synced says that the scope is readable and that every resource in it has
	// been sent. A source says so after its first listing and after each outage.
	Synced bool
	// Unlisted, with Synced, names each [Resource.Kind] that the source may not
	// read. What was known of those kinds is neither gone nor mended.
	// "*.GROUP" is every kind named "KIND.GROUP", and "*.*" those of every group.
	Unlisted []string
	// Optional holds those of Unlisted that a role need not cover. They go unjudged, and fail no gate.
	Optional []string
	// Unreadable is the error that keeps the scope from being read.
	Unreadable string
	// Destination says that the scope is somewhere to send to, not something to read.
	Destination bool
	// Rejects are malformed inputs, passed over.
	Rejects []Reject
}

// Reject is a message or record that could not be understood. It says where
// the input is and never holds it, since it may contain secrets.
type Reject struct {
	// Where is unique to the input: a partition and sequence number, an object's id.
	Where  string `json:"where"`
	Reason string `json:"reason"`
}

// Sink takes a source's observations. It is safe for concurrent use.
type Sink interface {
	// Observe returns once the observation and all that follows from it are
	// stored, so a source may then move its checkpoint. It fails only when ctx
	// ends or the daemon stops.
	Observe(ctx context.Context, o Observation) error
}

// Translator turns one scope's provider objects into resources and changes.
// It does no I/O, reads no clock, and is not safe for concurrent use.
type Translator interface {
	// Apply takes one object in the provider's JSON. Kinds that are not watched are passed over.
	Apply(object json.RawMessage, deleted bool) error
	// StartListing begins a complete listing.
	StartListing()
	// FinishListing drops every object not applied since StartListing.
	FinishListing()
	// Flush returns what has changed since the last call. It sets Scope, and
	// leaves Synced and Unreadable to the caller.
	Flush() Observation
}

// Withholder is a [Translator] that can do without some kinds of object.
type Withholder interface {
	// WithholdOnly says that these kinds cannot be read, and that all others can.
	WithholdOnly(kinds []string)
	// Unlisted is the value for [Observation.Unlisted].
	Unlisted() []string
}

// Line is one line of a timeline: what a source saw, in the provider's format.
type Line struct {
	Time time.Time `json:"time"`
	// Source is "kubernetes", "azure", "azure-activity", "atlas", "aws" or "pipeline".
	Source string `json:"source"`
	// Scope is the cluster's name, or the subscription, project or account id.
	Scope   string          `json:"scope,omitempty"`
	Object  json.RawMessage `json:"object,omitempty"`
	Deleted bool            `json:"deleted,omitempty"`
	// Listing says that a complete listing begins with this line.
	Listing bool `json:"listing,omitempty"`
	// Synced ends a complete listing. Without a Listing line, that is the scope's
	// objects since its last Synced or Error line, or its last long pause.
	Synced bool `json:"synced,omitempty"`
	// Readable ends an outage without a new listing.
	Readable bool   `json:"readable,omitempty"`
	Error    string `json:"error,omitempty"`
	// UntilReadable says that the Error lasts until a Readable or Synced line, not just until the next line.
	UntilReadable bool `json:"until_readable,omitempty"`
	// Withheld names all the kinds of object that cannot be read from now on. A
	// Synced or Readable line without it says that there are none.
	Withheld []string `json:"withheld,omitzero"`
	// Logs were fetched for a finding. A line that has them says nothing else.
	Logs *Logs `json:"logs,omitempty"`
}

// Recorder writes a timeline. It sets each line's time, and is safe for
// concurrent use. Sources strip secrets and request bodies before they record.
type Recorder interface {
	Record(line Line)
}
