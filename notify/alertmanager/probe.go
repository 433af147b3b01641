package alertmanager

import (
	"context"

	"github.com/watcherd/watcherd/model"
)

// Probe says whether alerts would be taken, by sending a list with none.
func (s *Sender) Probe(ctx context.Context) []model.Check {
	check := model.Check{What: "API"}
	if err := s.post(ctx, []alert{}); err != nil {
		return []model.Check{check.Failed(err.Error(), "Check the url, which is that of Alertmanager's own page, the token and ca_file.")}
	}
	return []model.Check{check.Passed("it takes an empty list of alerts")}
}
