package model

import "time"

// Status is what a provider or tool reported about an operation.
type Status string

// The statuses, in the order that an operation passes through them.
const (
	Started   Status = "started"
	Accepted  Status = "accepted"
	Succeeded Status = "succeeded"
	Failed    Status = "failed"
	Canceled  Status = "canceled"
)

// Final reports whether the operation has ended.
func (s Status) Final() bool { return s == Succeeded || s == Failed || s == Canceled }

// Verb is what an operation does.
type Verb string

// The verbs.
const (
	Write  Verb = "write"
	Delete Verb = "delete"
	Action Verb = "action"
	// Noticed is a change that an index found afterwards. It names a caller, and is no evidence of anything else.
	Noticed Verb = "noticed"
)

// Change is one operation on a resource. A source makes one for each record;
// the engine merges those with the same [Change.Key].
type Change struct {
	// Resource is the lower-case id that the operation named.
	Resource string `json:"resource"`
	// Owner is the id or alias of the watched resource that this concerns: the
	// same as Resource, or the resource that it is a part of.
	Owner string `json:"owner"`
	// Whole is the resource that the Owner is in, if any. It may list the Owner as its Part.
	Whole string `json:"whole,omitempty"`
	Part  Part   `json:"part,omitzero"`
	// Operation is the provider's name for it, in lower case.
	Operation     string `json:"operation"`
	Verb          Verb   `json:"verb"`
	Reported      Status `json:"reported"`
	Actor         string `json:"actor,omitempty"`
	CorrelationID string `json:"correlation_id,omitempty"`
	// Began and Time are the event times of the first and the last record.
	// A source may leave Began out.
	Began time.Time `json:"began,omitzero"`
	Time  time.Time `json:"time"`
	// Asked holds the parts that the request body listed, by the id of the
	// resource that should have them. The body itself is never kept.
	Asked map[string][]Part `json:"asked,omitempty"`
	// AskedAt is the time of the record that Asked came from. The engine sets it.
	AskedAt time.Time `json:"asked_at,omitzero"`
	// Swap is set for an operation that puts a staged version live, and is undone if that fails.
	Swap bool `json:"swap,omitempty"`
	// Diff is what a Noticed change altered.
	Diff *Diff `json:"diff,omitempty"`
	// Error is why the operation failed.
	Error *Cause `json:"error,omitempty"`
	// Run is set when a deploy tool reported this, and not the provider.
	Run *Run `json:"run,omitempty"`
}

// Key is the same for all the records of one operation.
func (c Change) Key() string {
	operation := c.CorrelationID
	if operation == "" {
		operation = c.Time.UTC().Format(time.RFC3339Nano)
	}
	if c.Verb == Noticed {
		operation += " " + string(Noticed)
	}
	return operation + " " + c.Resource + " " + c.Operation
}

// DeployOperation is the [Change.Operation] of a tool's run.
const DeployOperation = "deploy"

// Run is the run of a deploy tool that failed on a resource.
type Run struct {
	Tool     string `json:"tool"`
	Pipeline string `json:"pipeline,omitempty"`
	URL      string `json:"url,omitempty"`
	// Import is the tool's command to adopt the resource, less the id at its end.
	Import []string `json:"import,omitempty"`
	// ImportID is that id, where it is not the resource's own.
	ImportID string `json:"import_id,omitempty"`
	// Untaint is the tool's command to keep a resource that it has stored as half made.
	Untaint []string `json:"untaint,omitempty"`
}

// Deployment is a pipeline's report of one run, without the tool's output.
type Deployment struct {
	Tool string `json:"tool"`
	// Outcome is Succeeded or Failed.
	Outcome    Status    `json:"outcome"`
	StartedAt  time.Time `json:"started_at"`
	FinishedAt time.Time `json:"finished_at"`
	Actor      string    `json:"actor,omitempty"`
	URL        string    `json:"url,omitempty"`
	Commit     string    `json:"commit,omitempty"`
	// Pipeline is a name whose next success mends a failure.
	Pipeline string `json:"pipeline,omitempty"`
	// Resources are the ids that the run touched.
	Resources []string `json:"resources,omitempty"`
	// Verdict is that of a check after the run, which ended at VerdictAt.
	Verdict   GateVerdict `json:"verdict,omitempty"`
	VerdictAt time.Time   `json:"verdict_at,omitzero"`
}

// GateVerdict is what a pipeline's own check of a deploy found.
type GateVerdict string

// The verdicts.
const (
	GatePassed GateVerdict = "passed"
	GateFailed GateVerdict = "failed"
	GateUnsure GateVerdict = "unsure"
)

// Attribution names the change behind a finding.
type Attribution struct {
	Actor       string    `json:"actor,omitempty"`
	Operation   string    `json:"operation,omitempty"`
	Reported    Status    `json:"reported,omitempty"`
	Time        time.Time `json:"time,omitzero"`
	TriggeredBy string    `json:"triggered_by,omitempty"`
	URL         string    `json:"url,omitempty"`
	// Object is the id of what was written, where that is something that the resource reads, such as a ConfigMap.
	Object string `json:"object,omitempty"`
	// Commit is what was deployed, and Source its repository.
	Commit string `json:"commit,omitempty"`
	Source string `json:"source,omitempty"`
	// Diff is against the version that served. It is a pointer so that attributions stay comparable.
	Diff *Diff `json:"diff,omitempty"`
}
