package slack

import (
	"context"

	slackgo "github.com/slack-go/slack"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify"
)

// ShowStorm implements [notify.Summarizer].
func (s *Sender) ShowStorm(ctx context.Context, storm model.Storm) (model.Receipt, error) {
	r := readReceipt(storm.Receipt)
	top := s.look(r).storm(storm)
	switch {
	case s.options.WebhookURL != "" && r.Told == "":
		if err := s.postWebhook(ctx, top); err != nil {
			return encode(fallBack(r, err))
		}
		r.Told = firing
		return encode(&r, nil)
	case s.options.WebhookURL != "":
		return nil, nil
	case r.TS == "":
		return encode(s.post(ctx, r, top))
	case r.Shown != top.digest():
		return encode(s.edit(ctx, r, top))
	}
	return nil, nil
}

// TellStorm implements [notify.Summarizer].
func (s *Sender) TellStorm(ctx context.Context, storm model.Storm, members []model.StormMember) (int, model.Receipt, error) {
	r := readReceipt(storm.Receipt)
	page, named := s.look(r).stormPage(storm, members)
	var err error
	if s.options.WebhookURL != "" {
		err = s.postWebhook(ctx, page)
	} else {
		_, _, err = s.call(ctx, r.Channel, page, slackgo.MsgOptionTS(r.TS))
	}
	if err == nil {
		return named, nil, nil
	}
	changed, err := encode(s.afterFailedReply(r, err))
	return 0, changed, err
}

// SendDigest implements [notify.Summarizer].
func (s *Sender) SendDigest(ctx context.Context, d model.Digest) error {
	return s.announce(ctx, func(l look) message { return l.digest(d) })
}

// SendReminder implements [notify.Summarizer].
func (s *Sender) SendReminder(ctx context.Context, unanswered []model.Alert) error {
	return s.announce(ctx, func(l look) message { return l.reminder(unanswered) })
}

// announce posts a message that is never edited. It has no receipt, so the
// sender itself remembers that the next try is to be plain.
func (s *Sender) announce(ctx context.Context, render func(look) message) (err error) {
	r := receipt{Plain: s.announcePlainly.Load()}
	if m := render(s.look(r)); s.options.WebhookURL != "" {
		err = s.postWebhook(ctx, m)
	} else {
		_, _, err = s.call(ctx, s.options.Channel, m)
	}
	plain, err := fallBack(r, err)
	if outcome := notify.OutcomeOf(err); plain != nil || outcome == notify.Sent || outcome == notify.BadPayload {
		s.announcePlainly.Store(plain != nil)
	}
	return err
}
