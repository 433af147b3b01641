package slack

import (
	"context"

	"github.com/watcherd/watcherd/model"
)

// SendRollouts implements [notify.RolloutSender], with a line for each. It is for rollouts that worked, and mentions nobody.
func (s *Sender) SendRollouts(ctx context.Context, rollouts []model.RolloutRecord) error {
	return s.announce(ctx, "rollouts", func(l renderer) message {
		d := &draft{renderer: l}
		for _, r := range rollouts {
			d.newLine("")
			d.emoji("white_check_mark")
			d.text(fit(r.Sentence(), maxSymptom))
			if r.Change != nil && isLink(r.Change.URL) && len(rollouts) == 1 {
				d.text(" · ")
				d.link(r.Change.URL, "View the run")
			}
		}
		return d.finish()
	})
}
