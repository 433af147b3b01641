package slack

import (
	"context"
	"errors"

	slackgo "github.com/slack-go/slack"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify"
)

// stepThread makes the next request that an alert's thread needs: the post,
// then the edit, then the reply. It returns a nil receipt if there is none.
func (s *Sender) stepThread(ctx context.Context, a model.Alert, r receipt) (*receipt, error) {
	top := render(a, r, noNews)
	switch n := r.news(a.Incident); {
	case r.TS == "" && phaseOf(a.Incident) == merged:
		return nil, nil
	case r.TS == "":
		return s.post(ctx, a, r, top)
	case r.Shown != top.digest():
		return s.edit(ctx, a, r, top)
	case n != noNews && n != newsMerged:
		return s.reply(ctx, a, r, n)
	}
	return nil, nil
}

func (s *Sender) post(ctx context.Context, a model.Alert, r receipt, top message) (*receipt, error) {
	channel, ts, err := s.call(ctx, s.options.Channel, top)
	if err != nil {
		return fallBack(r, err)
	}
	r.Channel, r.Configured, r.TS, r.Shown = channel, s.options.Channel, ts, top.digest()
	r.tell(a.Incident)
	return &r, nil
}

func (s *Sender) edit(ctx context.Context, a model.Alert, r receipt, top message) (*receipt, error) {
	_, _, err := s.call(ctx, r.Channel, top, slackgo.MsgOptionUpdate(r.TS))
	switch outcome := notify.OutcomeOf(err); {
	case err == nil:
		r.Shown = top.digest()
		// A merge and an improvement are told by the edit alone.
		improved := r.Told == firing && phaseOf(a.Incident) == firing && a.Incident.Severity.Rank() < r.Severity.Rank()
		if improved || phaseOf(a.Incident) == merged {
			r.tell(a.Incident)
		}
		return &r, nil
	case s.threadIsGone(r, err), outcome == notify.BadPayload && r.Plain:
		r.TS = ""
		return &r, nil
	case outcome == notify.Retry:
		// The edit may have been made, so what the message shows is no longer known.
		r.Shown = ""
		return &r, err
	}
	return fallBack(r, err)
}

func (s *Sender) reply(ctx context.Context, a model.Alert, r receipt, n news) (*receipt, error) {
	options := []slackgo.MsgOption{slackgo.MsgOptionTS(r.TS)}
	if n != newsResolved {
		// A thread notifies only its followers, and bad news is for the whole channel.
		options = append(options, slackgo.MsgOptionBroadcast())
	}
	_, _, err := s.call(ctx, r.Channel, renderReply(a, r, n), options...)
	switch {
	case err == nil:
		r.tell(a.Incident)
		return &r, nil
	case s.threadIsGone(r, err):
		r.TS = ""
		return &r, nil
	}
	return fallBack(r, err)
}

// threadIsGone reports whether the alert can only go on in a new message.
func (s *Sender) threadIsGone(r receipt, err error) bool {
	refusal, ok := errors.AsType[refusal](err)
	if !ok {
		return false
	}
	switch refusal.code {
	case "message_not_found", "cant_update_message", "edit_window_closed", "thread_not_found", "cannot_reply_to_message":
		return true
	case "channel_not_found", "not_in_channel", "is_archived":
		// Nobody will mend a channel that is no longer the configured one.
		return r.Configured != s.options.Channel
	}
	return false
}

func (s *Sender) call(ctx context.Context, channel string, m message, options ...slackgo.MsgOption) (channelID, ts string, err error) {
	options = append(options,
		slackgo.MsgOptionText(m.Text, false),
		slackgo.MsgOptionBlocks(m.Blocks...),
		slackgo.MsgOptionParse(false),
		slackgo.MsgOptionDisableMarkdown(),
		slackgo.MsgOptionDisableLinkUnfurl(),
		slackgo.MsgOptionDisableMediaUnfurl(),
	)
	channelID, ts, _, err = s.api.SendMessageContext(ctx, channel, options...)
	if err != nil {
		return "", "", classify(err)
	}
	// slack-go takes "ok": false without an error code for success.
	if ts == "" || channelID == "" {
		return "", "", errors.New("slack: the answer names no message")
	}
	return channelID, ts, nil
}
