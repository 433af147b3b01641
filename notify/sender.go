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
	// SendAlert makes at most one request to bring what was last said (nil at
	// first) up to date, and returns the new receipt. The dispatcher stores it
	// and calls again, until a nil receipt says that nothing is left to say.
	// A receipt that comes with an error is stored too.
	SendAlert(ctx context.Context, a model.Alert, last model.Receipt) (model.Receipt, error)
	// Pace is the least time between two requests.
	Pace() time.Duration
}

// Summarizer tells people of many alerts in one message. Each method makes at most one request.
type Summarizer interface {
	// ShowStorm is [AlertSender.SendAlert] for a storm's summary, whose last receipt is in the storm.
	ShowStorm(ctx context.Context, s model.Storm) (model.Receipt, error)
	// TellStorm names as many of the members as fit in a message, from the first
	// on, and returns how many. It returns a receipt only if that has changed.
	TellStorm(ctx context.Context, s model.Storm, members []model.StormMember) (int, model.Receipt, error)
	SendDigest(ctx context.Context, d model.Digest) error
	SendReminder(ctx context.Context, unanswered []model.Alert) error
}

// Folder is an [AlertSender] whose news of alerts that have a message already
// can be spaced out, or told in a storm's summary. Neither method makes a request.
type Folder interface {
	// Preview says what SendAlert would notify people of.
	Preview(a model.Alert, last model.Receipt) Notice
	// Fold returns the receipt as it is once a summary has told that.
	Fold(a model.Alert, last model.Receipt) model.Receipt
}

// Notice is how an alert's next message would reach people.
type Notice struct {
	// Broadcast says that the whole channel would see it.
	Broadcast bool
	// Adds says that it only adds to an alert that people know to be this bad, so it can wait for more.
	Adds bool
	// About are the findings that it would name.
	About []model.Finding
}

// Refresher is a destination that forgets an alert unless it is sent again.
type Refresher interface {
	Refresh(ctx context.Context, open []model.Told) error
	RefreshInterval() time.Duration
}

// Destination is a named sender. Exactly one of Transitions and Alerts is set.
type Destination struct {
	Name        string
	Transitions TransitionSender
	Alerts      AlertSender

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
