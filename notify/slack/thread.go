package slack

import (
	"cmp"
	"context"
	"errors"
	"slices"

	slackgo "github.com/slack-go/slack"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify"
	"github.com/watcherd/watcherd/notify/internal/news"
)

// stepThread makes the next request that an alert's thread needs: the post,
// then the edit, then the reply. It returns a nil receipt if there is none.
func (s *Sender) stepThread(ctx context.Context, a model.Alert, r receipt, n news.News) (*receipt, error) {
	top, merged := s.renderer(r).alert(a, r, news.None), news.PhaseOf(a) == news.Merged
	switch {
	case r.TS == "" && (merged || a.Silence != nil):
		return nil, nil
	case r.TS == "":
		next, err := s.post(ctx, a.Incident.ID, r, top)
		if err == nil {
			next.MarkSent(a, n, s.options.Now())
		}
		return next, err
	case r.Shown != top.digest():
		next, err := s.edit(ctx, r, top)
		if err == nil && merged {
			// The other alert tells of the findings, so here the edit is enough.
			next.MarkSent(a, n, s.options.Now())
		}
		return next, err
	case n.Kind != news.None && n.Kind != news.Moved:
		if err := s.reply(ctx, a.Incident.ID, r, s.renderer(r).reply(a, r, n), n.Broadcast); err != nil {
			return s.afterFailedReply(r, err)
		}
		r.MarkSent(a, n, s.options.Now())
		return &r, nil
	}
	return s.addLongParts(ctx, a, r)
}

// mostLongParts bounds those replies in one thread, since they are no news.
const mostLongParts = 3

// addLongParts replies with the lead's log and whole diff, once it has them.
func (s *Sender) addLongParts(ctx context.Context, a model.Alert, r receipt) (*receipt, error) {
	m, some := s.renderer(r).longParts(a.Root)
	if !some || r.Unthreaded || a.Silence != nil || news.PhaseOf(a) != news.Firing || len(r.LongParts) >= mostLongParts || slices.Contains(r.LongParts, m.digest()) {
		return nil, nil
	}
	if err := s.reply(ctx, a.Incident.ID, r, m, false); err != nil {
		return s.afterFailedReply(r, err)
	}
	r.LongParts = append(r.LongParts, m.digest())
	return &r, nil
}

func (s *Sender) post(ctx context.Context, subject string, r receipt, top message) (*receipt, error) {
	channel, ts, err := s.send(ctx, subject, s.options.Channel, top)
	if err != nil {
		return fallBack(r, err)
	}
	r.Channel, r.Configured, r.TS, r.Shown, r.Unthreaded = channel, s.options.Channel, ts, top.digest(), false
	r.LongParts = nil
	return &r, nil
}

func (s *Sender) edit(ctx context.Context, r receipt, top message) (*receipt, error) {
	_, _, err := call(ctx, s.api, r.Channel, top, slackgo.MsgOptionUpdate(r.TS))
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

// reply sends a message to a thread, or to the channel where there is none.
// A thread notifies only its followers, so a broadcast shows in the channel too.
func (s *Sender) reply(ctx context.Context, subject string, r receipt, m message, broadcast bool) error {
	var options []slackgo.MsgOption
	if r.TS != "" && !r.Unthreaded {
		if options = append(options, slackgo.MsgOptionTS(r.TS)); broadcast {
			options = append(options, slackgo.MsgOptionBroadcast())
		}
	}
	_, _, err := s.send(ctx, subject, cmp.Or(r.Channel, s.options.Channel), m, options...)
	return err
}

func (s *Sender) afterFailedReply(r receipt, err error) (*receipt, error) {
	if refusesReplies(codeOf(err)) && !r.Unthreaded {
		r.Unthreaded = true
		return &r, nil
	}
	if r.TS != "" && !refusesReplies(codeOf(err)) && s.threadIsGone(r, err) {
		r.TS = ""
		return &r, nil
	}
	return fallBack(r, err)
}

// threadIsGone reports whether the alert can only go on in a new message.
func (s *Sender) threadIsGone(r receipt, err error) bool {
	switch codeOf(err) {
	case "message_not_found", "cant_update_message", "edit_window_closed", "thread_not_found", "cannot_reply_to_message", "block_mismatch",
		"restricted_action_thread_locked":
		return true
	case "channel_not_found", "not_in_channel", "is_archived", "is_inactive":
		// If the configured channel has changed, nobody will repair the old one.
		return r.Configured != s.options.Channel
	}
	return false
}

// send posts a new message, by the API or the webhook. Only the API says where it is.
func (s *Sender) send(ctx context.Context, subject, channel string, m message, options ...slackgo.MsgOption) (channelID, ts string, err error) {
	err = s.publish(ctx, subject, func(ctx context.Context) (err error) {
		if s.options.WebhookURL != "" {
			return s.postWebhook(ctx, m)
		}
		channelID, ts, err = call(ctx, s.posts, channel, m, options...)
		return err
	})
	return channelID, ts, err
}

func call(ctx context.Context, api *slackgo.Client, channel string, m message, options ...slackgo.MsgOption) (channelID, ts string, err error) {
	options = append(options,
		slackgo.MsgOptionText(m.Text, false),
		slackgo.MsgOptionBlocks(m.Blocks...),
		slackgo.MsgOptionParse(false),
		slackgo.MsgOptionDisableMarkdown(),
		slackgo.MsgOptionDisableLinkUnfurl(),
		slackgo.MsgOptionDisableMediaUnfurl(),
	)
	channelID, ts, _, err = api.SendMessageContext(ctx, channel, options...)
	if err != nil {
		return "", "", classify(err)
	}
	// slack-go takes "ok": false without an error code for success.
	if ts == "" || channelID == "" {
		return "", "", errors.New("slack: the answer names no message")
	}
	return channelID, ts, nil
}
