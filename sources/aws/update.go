package aws

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks"

	"github.com/watcherd/watcherd/model"
)

const (
	// maxDescribed bounds the updates of one node group that a round asks about.
	maxDescribed = 50
	// deniedPause spares the account's audit log a refusal each round.
	deniedPause = time.Hour
)

// update is one change to a node group. Only this says that it failed: the group goes back to ACTIVE.
type update struct {
	ID      string    `json:"id"`
	Status  string    `json:"status"`
	Type    string    `json:"type"`
	Created timestamp `json:"createdAt,omitzero"`
	Errors  []struct {
		Code    string `json:"errorCode"`
		Message string `json:"errorMessage"`
	} `json:"errors,omitempty"`
}

// describe makes the node group's resource tell of this failed update.
func (u update) describe(g nodeGroup, region string, r *model.Resource) {
	problem := &model.Problem{
		Class: model.Definite, Code: "UpdateFailed", Message: "EKS reports the update as Failed",
		Fix: command(region, "eks", "describe-update", "--name", g.Cluster, "--nodegroup-name", g.Name, "--update-id", u.ID),
	}
	if len(u.Errors) > 0 {
		problem.Code = cmp.Or(u.Errors[0].Code, problem.Code)
		problem.Message = model.Clip(problem.Message+": "+u.Errors[0].Message, 600)
	}
	what := cmp.Or(strings.ToLower(strings.TrimSuffix(u.Type, "Update")), "last")
	r.Rollout = &model.Rollout{Wanted: model.Version{ID: u.ID, Label: "its " + what + " update"}, RolledBack: true, Problem: problem}
	r.LastWrite = &model.Attribution{Operation: u.Type, Reported: model.Failed, Time: u.Created.UTC()}
}

// updateHistory is what is known of one node group's updates. EKS lists only their ids,
// in no promised order, so those that have ended are remembered.
type updateHistory struct {
	ended       []update
	failure     *update
	deniedUntil time.Time
}

// refresh keeps the last verdict unless it can read every update.
func (h *updateHistory) refresh(ctx context.Context, client *eks.Client, g nodeGroup) error {
	if time.Now().Before(h.deniedUntil) {
		return nil
	}
	err := h.read(ctx, client, g)
	if denied(err) {
		h.deniedUntil = time.Now().Add(deniedPause)
	}
	return err
}

func (h *updateHistory) read(ctx context.Context, client *eks.Client, g nodeGroup) error {
	asked := 0
	for pages := eks.NewListUpdatesPaginator(client, &eks.ListUpdatesInput{Name: &g.Cluster, NodegroupName: &g.Name}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return err
		}
		for _, id := range page.UpdateIds {
			if slices.ContainsFunc(h.ended, func(u update) bool { return u.ID == id }) {
				continue
			}
			if asked++; asked > maxDescribed {
				return nil
			}
			described, err := client.DescribeUpdate(ctx, &eks.DescribeUpdateInput{Name: &g.Cluster, NodegroupName: &g.Name, UpdateId: &id})
			if err != nil {
				return err
			}
			var u update
			if err := recode(described.Update, &u); err != nil {
				return err
			}
			if u.Status != "InProgress" {
				h.ended = append(h.ended, u)
			}
		}
	}
	h.failure = lastFailure(h.ended)
	return nil
}

// lastFailure returns the newest failed update that no later one of its type has mended, or nil.
func lastFailure(updates []update) *update {
	mended := map[string]bool{}
	for _, u := range slices.SortedFunc(slices.Values(updates), func(a, b update) int { return b.Created.Compare(a.Created.Time) }) {
		if u.Status == "Failed" && !mended[u.Type] {
			return &u
		}
		mended[u.Type] = mended[u.Type] || u.Status == "Successful"
	}
	return nil
}
