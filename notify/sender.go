package notify

import (
	"context"
	"errors"
	"time"

	"github.com/watcherd/watcherd/model"
)

// TransitionSender tells machines.
type TransitionSender interface {
	// SendTransition makes one attempt, and returns nil once the other side has the transition.
	SendTransition(ctx context.Context, t model.Transition) error
}

// AlertSender tells people.
type AlertSender interface {
	// SendAlert makes at most one request to bring the destination up to date, and
	// returns a receipt for what it now shows; last is nil the first time. The
	// dispatcher stores the receipt, even with an error, and calls again until it is nil.
	SendAlert(ctx context.Context, a model.Alert, last model.Receipt) (model.Receipt, error)
	// Pace is the least time between two requests.
	Pace() time.Duration
}

// Summarizer tells people of many alerts in one message. Each method makes at most one request.
type Summarizer interface {
	// ShowStorm works like [AlertSender.SendAlert], for a storm's summary. The last receipt is in the storm.
	ShowStorm(ctx context.Context, s model.Storm) (model.Receipt, error)
	// TellStorm lists as many of the members as fit in one message, and returns
	// how many that was. It returns the storm's receipt only if it has changed.
	TellStorm(ctx context.Context, s model.Storm, members []model.StormMember) (int, model.Receipt, error)
	SendDigest(ctx context.Context, d model.Digest) error
	SendReminder(ctx context.Context, unanswered []model.Alert) error
}

// Refresher is a destination that forgets an alert unless it is sent again.
type Refresher interface {
	Refresh(ctx context.Context, open []model.Told) error
	RefreshInterval() time.Duration
}

// Destination is a named sender. Exactly one of Transitions, Alerts and Rollouts is set.
type Destination struct {
	Name        string
	Transitions TransitionSender
	Alerts      AlertSender

	Rollouts *Rollouts
	// OnlyRouted limits the destination to the findings whose route or tag names
	// it. Otherwise it gets all but those that name another of its Kind.
	OnlyRouted bool
	Kind       string

	// The rest go with Alerts, and are optional.
	Refresher Refresher
	// Summaries is needed by Gathering, Digest and RemindAfter.
	Summaries Summarizer
	Gathering Gathering
	Digest    Schedule
	// RemindAfter is how long a critical alert may go unacknowledged, and the least time between reminders.
	RemindAfter time.Duration
}

// Outboxes describes destinations as the store needs them.
func Outboxes(destinations []Destination) []model.Destination {
	outboxes := make([]model.Destination, len(destinations))
	for i, d := range destinations {
		outboxes[i] = d.outbox()
	}
	return outboxes
}

func (d Destination) outbox() model.Destination {
	if d.Rollouts != nil {
		return model.Destination{Name: d.Name, Audience: model.Rollouts}
	}
	if d.Alerts != nil {
		return model.Destination{Name: d.Name, Audience: model.People}
	}
	return model.Destination{Name: d.Name, Audience: model.Machines}
}

// Outcome is how an attempt ended. The values suit a metric's label.
type Outcome string

const (
	// Sent is success.
	Sent Outcome = "sent"
	// Retry is a failure that may pass by itself.
	Retry Outcome = "retry"
	// RetryAfter is a rate limit. The whole destination waits.
	RetryAfter Outcome = "retry_after"
	// NeedsOperator lasts until someone mends a credential, channel or stream. Nothing is dropped.
	NeedsOperator Outcome = "needs_operator"
	// BadPayload is a message that can never be sent. It is logged and dropped.
	BadPayload Outcome = "bad_payload"
)

// final reports whether the message needs no further attempt.
func (o Outcome) final() bool { return o == Sent || o == BadPayload }

// Failure is a sender's error with what to do about it. Any other error means [Retry].
type Failure struct {
	Outcome Outcome
	// After is the wait that the other side asked for, with [RetryAfter].
	After time.Duration
	// Err is logged, so it holds no secret.
	Err error
}

func (f *Failure) Error() string { return f.Err.Error() }
func (f *Failure) Unwrap() error { return f.Err }

// OutcomeOf classifies what a sender returned.
func OutcomeOf(err error) Outcome {
	if err == nil {
		return Sent
	}
	if failure, ok := errors.AsType[*Failure](err); ok {
		return failure.Outcome
	}
	return Retry
}

// Attempt is the result of one request to a destination.
type Attempt struct {
	Destination string
	// Subject is the id of the transition, incident or storm, or the name of the scheduled message.
	Subject string
	Outcome Outcome
	// Err is nil when the outcome is [Sent].
	Err error
}
