package slack_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify"
	"github.com/watcherd/watcherd/notify/slack"
	"github.com/watcherd/watcherd/test/slackstub"
)

// fail returns the second attempt's error, by when a refused payload has been tried as plain text.
func (r *rig) fail() error {
	f := rollback(model.Warning)
	alert := model.Alert{Incident: incidentOf(f), Root: f}
	receipt, _ := r.sender().SendAlert(r.t.Context(), alert, nil)
	_, err := r.sender().SendAlert(r.t.Context(), alert, receipt)
	if err == nil {
		r.t.Fatal("no error")
	}
	if text := err.Error(); strings.Contains(text, "/services/") || strings.Contains(text, "xoxb") {
		r.t.Errorf("a secret is in %q", text)
	}
	return err
}

func TestFailuresAreClassified(t *testing.T) {
	for fault, want := range map[slackstub.Fault]notify.Outcome{
		{Status: 503}:                     notify.Retry,
		{Hangup: true}:                    notify.Retry,
		{Code: "internal_error"}:          notify.Retry,
		{Code: "never_heard_of"}:          notify.Retry,
		{Status: 429}:                     notify.RetryAfter,
		{RetryAfter: 7}:                   notify.RetryAfter,
		{Code: "rate_limited"}:            notify.RetryAfter,
		{Code: "token_revoked"}:           notify.NeedsOperator,
		{Code: "channel_is_archived"}:     notify.NeedsOperator,
		{Code: "restricted_action_x"}:     notify.NeedsOperator,
		{Code: "is_inactive"}:             notify.NeedsOperator,
		{Code: "accesslimited"}:           notify.NeedsOperator,
		{Code: "no_permission"}:           notify.NeedsOperator,
		{Code: "team_not_found"}:          notify.NeedsOperator,
		{Code: "access_denied"}:           notify.NeedsOperator,
		{Code: "app_access_restricted"}:   notify.NeedsOperator,
		{Status: 302}:                     notify.NeedsOperator,
		{Status: 404, Code: "/services/"}: notify.NeedsOperator,
		{Code: "invalid_blocks_format"}:   notify.BadPayload,
	} {
		r := newRig(t)
		r.Fail(fault)
		for range 2 {
			err := r.fail()
			if got := notify.OutcomeOf(err); got != want {
				t.Errorf("%+v, webhook %v: %s (%v), want %s", fault, r.options.Token == "", got, err, want)
			}
			if failure, _ := errors.AsType[*notify.Failure](err); fault.RetryAfter > 0 && failure.After != 7*time.Second {
				t.Errorf("waits %v, want 7 s", failure.After)
			}
			r.useWebhook()
		}
	}
}

func TestRefusalWithoutACodeIsNoSuccess(t *testing.T) {
	r := newRig(t)
	r.Fail(slackstub.Fault{})
	if got := notify.OutcomeOf(r.fail()); got != notify.Retry {
		t.Errorf("got %s", got)
	}
}

func TestWrongSettingsNeedAnOperator(t *testing.T) {
	r := newRig(t)
	for code, o := range map[string]slack.Options{
		"invalid_auth":      {Token: "xoxb-wrong", Channel: slackstub.Channel},
		"channel_not_found": {Token: slackstub.Token, Channel: "#typo"},
		"not_in_channel":    {Token: slackstub.Token + "\n", Channel: slackstub.ForeignChannel},
		"is_archived":       {Token: slackstub.Token, Channel: slackstub.ArchivedChannel},
		"no_service":        {WebhookURL: r.WebhookURL() + "x"},
	} {
		o.APIURL = strings.TrimSuffix(r.APIURL(), "/")
		r.options = o
		if err := r.fail(); notify.OutcomeOf(err) != notify.NeedsOperator || !strings.Contains(err.Error(), code) {
			t.Errorf("got %v, want %s", err, code)
		}
	}
}

func TestBadOptionsAreRefusedWithoutTheSecret(t *testing.T) {
	for _, o := range []slack.Options{
		{},
		{Token: "SECRET"},
		{Token: "SECRET", Channel: "#c", WebhookURL: "https://example.com/SECRET"},
		{WebhookURL: "example.com/SECRET"},
		{WebhookURL: "https://example.com/SECRET%zz"},
		{Token: "SECRET", Channel: "#c", APIURL: "api"},
	} {
		if _, err := slack.New(o); err == nil || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%+v: %v", o, err)
		}
	}
}
