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
	top, n := s.look(r).alert(a, r, noNews), r.news(a)
	switch {
	case r.TS == "" && (phaseOf(a.Incident) == merged || a.Silence != nil):
		return nil, nil
	case r.TS == "":
		next, err := s.post(ctx, r, top)
		if err == nil {
			next.tell(a)
		}
		return next, err
	case r.Shown != top.digest():
		next, err := s.edit(ctx, r, top)
		if err == nil && phaseOf(a.Incident) == merged {
			// A merge is told by the edit alone.
			next.tell(a)
		}
		return next, err
	case n != noNews && n != newsMerged:
		return s.reply(ctx, a, r, n)
	}
	return nil, nil
}

func (s *Sender) post(ctx context.Context, r receipt, top message) (*receipt, error) {
	channel, ts, err := s.call(ctx, s.options.Channel, top)
	if err != nil {
		return fallBack(r, err)
	}
	r.Channel, r.Configured, r.TS, r.Shown = channel, s.options.Channel, ts, top.digest()
	return &r, nil
}

func (s *Sender) edit(ctx context.Context, r receipt, top message) (*receipt, error) {
	_, _, err := s.call(ctx, r.Channel, top, slackgo.MsgOptionUpdate(r.TS))
	switch outcome := notify.OutcomeOf(err); {
	case err == nil:
		r.Shown = top.digest()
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
	if n != newsResolved && n != newsRoot {
		// A thread notifies only its followers, and bad news is for the whole channel.
		options = append(options, slackgo.MsgOptionBroadcast())
	}
	if _, _, err := s.call(ctx, r.Channel, s.look(r).reply(a, r, n), options...); err != nil {
		return s.afterFailedReply(r, err)
	}
	r.tell(a)
	return &r, nil
}

func (s *Sender) afterFailedReply(r receipt, err error) (*receipt, error) {
	if s.threadIsGone(r, err) {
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
