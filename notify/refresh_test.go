package notify_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify"
)

// picky refuses for good the batch that holds the first alert.
type picky struct{ channel }

func (p *picky) RefreshInterval() time.Duration { return 5 * time.Minute }

func (p *picky) Refresh(_ context.Context, open []model.Told) error {
	if open[0].Incident == "f000" {
		return &notify.Failure{Outcome: notify.BadPayload, Err: errors.New("HTTP 400")}
	}
	return p.say("%d resent", len(open))
}

func TestRefusedResendIsReportedAndLetsNoLaterAlertExpire(t *testing.T) {
	pager, attempts := &picky{}, &channel{}
	inOffice(t, notify.Options{
		Destinations: []notify.Destination{{Name: "pager", Refresher: pager}},
		OnAttempt: func(a notify.Attempt) {
			if a.Outcome == notify.BadPayload {
				_ = attempts.say("%s", a.Subject)
			}
		},
	}, func(o *office) {
		o.commit(faults(101)...)
		o.wait(6 * time.Minute)
		if got := fmt.Sprint(pager.take(), attempts.take()); got != "[1 resent] [resend]" {
			o.Error(got)
		}
	})
}
