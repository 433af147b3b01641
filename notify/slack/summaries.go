package slack

import (
	"context"
	"slices"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify"
	"github.com/watcherd/watcherd/notify/internal/news"
)

// ShowStorm implements [notify.Summarizer].
func (s *Sender) ShowStorm(ctx context.Context, storm model.Storm) (model.Receipt, error) {
	r := readReceipt(storm.Receipt)
	top := s.renderer(r).storm(storm)
	switch {
	case s.options.WebhookURL != "" && r.Told == "":
		if _, _, err := s.send(ctx, storm.ID, "", top); err != nil {
			return encode(fallBack(r, err))
		}
		r.Told = news.Firing
		return encode(&r, nil)
	case s.options.WebhookURL != "":
		return nil, nil
	case r.TS == "":
		return encode(s.post(ctx, storm.ID, r, top))
	case r.Shown != top.digest():
		return encode(s.edit(ctx, r, top))
	}
	return nil, nil
}

// TellStorm implements [notify.Summarizer].
func (s *Sender) TellStorm(ctx context.Context, storm model.Storm, members []model.StormMember) (int, model.Receipt, error) {
	r := readReceipt(storm.Receipt)
	render := s.renderer(r)
	if !render.threads && len(storm.Members) > mostUnthreaded {
		return s.tellHugeStorm(ctx, storm, members, r)
	}
	page, named := render.stormPage(storm, members)
	err := s.reply(ctx, storm.ID, r, page, false)
	if err == nil {
		return named, nil, nil
	}
	changed, err := encode(s.afterFailedReply(r, err))
	return 0, changed, err
}

// tellHugeStorm is for a channel without threads, which a list of every member would flood.
// It posts the summary again when members have joined, and when all have ended.
func (s *Sender) tellHugeStorm(ctx context.Context, storm model.Storm, members []model.StormMember, r receipt) (int, model.Receipt, error) {
	grown := len(storm.Members) > r.Members && slices.ContainsFunc(members, func(m model.StormMember) bool { return m.Late })
	over := !slices.ContainsFunc(storm.Members, model.StormMember.Open)
	if !grown && (!over || r.Told == news.Resolved) {
		return len(members), nil, nil
	}
	if err := s.reply(ctx, storm.ID, r, s.renderer(r).storm(storm), false); err != nil {
		changed, err := encode(fallBack(r, err))
		return 0, changed, err
	}
	if r.Members = len(storm.Members); over {
		r.Told = news.Resolved
	}
	changed, err := encode(&r, nil)
	return len(members), changed, err
}

// SendDigest implements [notify.Summarizer].
func (s *Sender) SendDigest(ctx context.Context, d model.Digest) error {
	return s.announce(ctx, "digest", func(l renderer) message { return l.digest(d) })
}

// SendReminder implements [notify.Summarizer].
func (s *Sender) SendReminder(ctx context.Context, unanswered []model.Alert) error {
	return s.announce(ctx, "reminder", func(l renderer) message { return l.reminder(unanswered) })
}

// announce posts a message that is never edited. It has no receipt, so the
// sender itself remembers that the next try is to be plain.
func (s *Sender) announce(ctx context.Context, subject string, render func(renderer) message) error {
	r := receipt{Plain: s.announcePlainly.Load()}
	_, _, err := s.send(ctx, subject, s.options.Channel, render(s.renderer(r)))
	plain, err := fallBack(r, err)
	if outcome := notify.OutcomeOf(err); plain != nil || outcome == notify.Sent || outcome == notify.BadPayload {
		s.announcePlainly.Store(plain != nil)
	}
	return err
}
