package client

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/watcherd/watcherd/internal/api"
	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/pipeline"
)

// Findings follows the cursors until it has q.Limit findings, or all of them if that is 0.
func (c *Client) Findings(ctx context.Context, q model.Query) ([]model.Finding, error) {
	return pages[model.Finding](ctx, c, "/findings", filters(q), q.Limit)
}

// Rollouts is like [Client.Findings].
func (c *Client) Rollouts(ctx context.Context, q model.RolloutQuery) ([]model.RolloutRecord, error) {
	query := filters(model.Query{Resource: q.Resource, Namespace: q.Namespace, Actor: q.Actor, Since: q.Since, Installation: q.Installation})
	if q.Outcome != "" {
		query.Set("outcome", string(q.Outcome))
	}
	return pages[model.RolloutRecord](ctx, c, "/rollouts", query, q.Limit)
}

type page[T any] struct {
	Items      []T    `json:"items"`
	NextCursor string `json:"next_cursor"`
}

func pages[T any](ctx context.Context, c *Client, path string, query url.Values, limit int) (items []T, err error) {
	for {
		size := model.MaxLimit
		if limit > 0 {
			size = min(size, limit-len(items))
		}
		query.Set("limit", strconv.Itoa(size))
		page, err := call[page[T]](ctx, c, http.MethodGet, path+"?"+query.Encode(), nil)
		switch {
		case err != nil:
			return nil, err
		case page.Items == nil || page.NextCursor != "" && page.NextCursor == query.Get("cursor"):
			// Any JSON at all must not read as an empty list.
			return nil, c.unreachable(errors.New("what answered is not its API"))
		}
		items = append(items, page.Items...)
		if page.NextCursor == "" || limit > 0 && len(items) >= limit {
			return items, nil
		}
		query.Set("cursor", page.NextCursor)
	}
}

func filters(q model.Query) url.Values {
	query := url.Values{
		"detector": {q.Detector}, "severity": {string(q.Severity)}, "resource": {q.Resource},
		"namespace": {q.Namespace}, "actor": {q.Actor}, "q": {q.Text}, "installation": {q.Installation},
	}
	maps.DeleteFunc(query, func(_ string, values []string) bool { return values[0] == "" })
	for _, state := range q.States {
		query.Add("state", string(state))
	}
	if !q.Since.IsZero() {
		query.Set("since", q.Since.UTC().Format(time.RFC3339Nano))
	}
	return query
}

// Finding returns one finding with its history.
func (c *Client) Finding(ctx context.Context, id string) (api.FindingReport, error) {
	return call[api.FindingReport](ctx, c, http.MethodGet, "/findings/"+url.PathEscape(id), nil)
}

// Why explains a resource. With no installation, the daemon's own is asked.
func (c *Client) Why(ctx context.Context, resource, installation string) (api.Why, error) {
	return call[api.Why](ctx, c, http.MethodGet, "/why?"+filters(model.Query{Resource: resource, Installation: installation}).Encode(), nil)
}

// Incidents returns the worst [model.MaxLimit] open incidents.
func (c *Client) Incidents(ctx context.Context) ([]api.OpenIncident, error) {
	list, err := call[api.List[api.OpenIncident]](ctx, c, http.MethodGet, "/incidents?limit="+strconv.Itoa(model.MaxLimit), nil)
	return list.Items, err
}

// Health returns how the sources and destinations stand.
func (c *Client) Health(ctx context.Context) (api.Health, error) {
	return call[api.Health](ctx, c, http.MethodGet, "/health", nil)
}

// Acknowledge takes a finding's incident on, and returns the acknowledgement that stands.
func (c *Client) Acknowledge(ctx context.Context, id, by string) (model.Acknowledgement, error) {
	return post[model.Acknowledgement](ctx, c, "/findings/"+url.PathEscape(id)+"/acknowledgement", api.NewAcknowledgement{By: by})
}

// Silences returns those that hold or will, and if asked those that have expired.
func (c *Client) Silences(ctx context.Context, expired bool) ([]model.Silence, error) {
	list, err := call[api.List[model.Silence]](ctx, c, http.MethodGet, "/silences?expired="+strconv.FormatBool(expired), nil)
	return list.Items, err
}

// AddSilence returns the silence as it was stored.
func (c *Client) AddSilence(ctx context.Context, silence api.NewSilence) (model.Silence, error) {
	return post[model.Silence](ctx, c, "/silences", silence)
}

// ExpireSilence ends a silence now.
func (c *Client) ExpireSilence(ctx context.Context, id string) error {
	_, err := call[struct{}](ctx, c, http.MethodDelete, "/silences/"+url.PathEscape(id), nil)
	return err
}

// ReportDeployment tells the daemon of a deploy tool's run, and returns the daemon's notes on it.
func (c *Client) ReportDeployment(ctx context.Context, report pipeline.Report) ([]string, error) {
	receipt, err := post[struct{ Notes []string }](ctx, c, "/deployments", report)
	return receipt.Notes, err
}
