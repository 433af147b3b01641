package webhook

import (
	"context"
	"fmt"
	"net/http"

	"github.com/watcherd/watcherd/model"
)

// Probe says whether the receiver can be reached. Only a real delivery would show whether it accepts the signature.
func (s *Sender) Probe(ctx context.Context) []model.Check {
	check := model.Check{What: "receiver"}
	status, err := s.client.Reach(ctx)
	answer := fmt.Sprintf("it answers OPTIONS with %d", status)
	switch {
	case err != nil:
		check = check.Failed(err.Error(), "Check the url, ca_file, and the network path to the receiver.")
	case status == http.StatusNotFound, status/100 == 3, status >= 500 && status != http.StatusNotImplemented:
		check = check.Warned(answer+", and may answer a delivery alike", "Check the url. Redirects are not followed.")
	default:
		check = check.Passed(answer + "; the secret was not tried")
	}
	return []model.Check{check}
}
