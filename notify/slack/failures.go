package slack

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	slackgo "github.com/slack-go/slack"

	"github.com/watcherd/watcherd/notify"
	"github.com/watcherd/watcherd/util/redact"
)

// errGatewayTimeout is a proxy that gave up on a request which Slack may have taken.
var errGatewayTimeout = errors.New("slack: HTTP 504 Gateway Timeout")

// classify reads an error of slack-go or of the HTTP client.
func classify(err error) error {
	if limit, ok := errors.AsType[*slackgo.RateLimitedError](err); ok {
		return rateLimited(limit.RetryAfter)
	}
	if status, ok := errors.AsType[slackgo.StatusCodeError](err); ok {
		return badStatus(status.Code)
	}
	if answer, ok := errors.AsType[slackgo.SlackErrorResponse](err); ok {
		if !isCode(answer.Err) {
			return errors.New("slack: the answer is not one of Slack's")
		}
		return refused(answer.Err)
	}
	return fmt.Errorf("slack: %w", redact.RequestError(err))
}

func isCode(text string) bool {
	return text != "" && len(text) <= 64 && strings.Trim(text, "abcdefghijklmnopqrstuvwxyz_") == ""
}

// rateLimited waits for a default time if Slack named none.
func rateLimited(after time.Duration) error {
	if after <= 0 {
		after = 5 * time.Second
	}
	return &notify.Failure{Outcome: notify.RetryAfter, After: after, Err: errors.New("slack: rate limited")}
}

func badStatus(status int) error {
	err := fmt.Errorf("slack: HTTP %d %s", status, http.StatusText(status))
	switch {
	case status == http.StatusTooManyRequests:
		return rateLimited(0)
	case status == http.StatusGatewayTimeout:
		return errGatewayTimeout
	case status >= 500, status == http.StatusRequestTimeout:
		return err
	}
	return &notify.Failure{Outcome: notify.NeedsOperator, Err: fmt.Errorf("%w: check the URL and any proxy", err)}
}

// refusal is one of Slack's error codes.
type refusal struct{ code, advice string }

func (r refusal) Error() string {
	if r.advice == "" {
		return "slack: " + r.code
	}
	return "slack: " + r.code + ": " + r.advice
}

// refused classifies an error code. An unknown one is retried, so that no message is lost.
func refused(code string) error {
	outcome, advice := notify.Retry, adviceFor(code)
	switch {
	case code == "ratelimited", code == "rate_limited":
		return rateLimited(0)
	case advice != "":
		outcome = notify.NeedsOperator
	case blamesPayload(code):
		outcome = notify.BadPayload
	}
	return &notify.Failure{Outcome: outcome, Err: refusal{code, advice}}
}

func blamesPayload(code string) bool {
	switch code {
	case "msg_blocks_too_long", "msg_too_long", "no_text", "invalid_payload", "metadata_too_large":
		return true
	}
	return strings.HasPrefix(code, "invalid_blocks") || strings.HasPrefix(code, "invalid_metadata")
}

// refusesReplies reports whether a code concerns a thread, so that the channel itself still takes messages.
func refusesReplies(code string) bool {
	return code == "restricted_action_thread_locked" || code == "restricted_action_non_threadable_channel"
}

// adviceFor is empty unless the code needs an operator.
func adviceFor(code string) string {
	switch code {
	case "invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive", "not_allowed_token_type":
		return "configure a valid bot token"
	case "missing_scope":
		return "give the app the chat:write scope and reinstall it"
	case "channel_not_found", "not_in_channel":
		return "check the channel's name and invite the app to it"
	case "is_archived", "is_inactive", "channel_is_archived":
		return "unarchive the channel or configure another"
	case "team_not_found", "team_access_not_granted":
		return "give the channel by its id, and add the app to the channel's workspace"
	case "accesslimited":
		return "ask a workspace administrator to allow the network that watcherd calls from"
	case "no_permission", "access_denied", "app_access_restricted", "enterprise_is_restricted":
		return "ask a workspace administrator to let the app use the channel"
	case "no_service", "no_service_id", "no_team", "no_active_hooks", "invalid_token", "team_disabled":
		return "the webhook no longer works; make a new one"
	case "action_prohibited", "posting_to_general_channel_denied", "ekm_access_denied", "message_limit_exceeded":
		return "ask a workspace administrator to allow the app's messages"
	}
	if strings.HasPrefix(code, "restricted_action") && !refusesReplies(code) {
		return "ask a workspace administrator to let the app post in the channel"
	}
	return ""
}
