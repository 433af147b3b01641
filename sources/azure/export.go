package azure

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/azure/translate"
)

const exportsType = "Microsoft.Insights/diagnosticSettings"

type exportedLog struct {
	Category, CategoryGroup string
	Enabled                 bool
}

// exportsNothing reports whether a subscription is known to send no administrative records to a hub's namespace.
func (r reader) exportsNothing(ctx context.Context, subscription, host string) bool {
	namespace, _, _ := strings.Cut(strings.ToLower(host), ".")
	exports := false
	err := r.client.List(ctx, translate.Scope(subscription)+"/providers/"+exportsType, apiVersion("2021-05-01-preview"), func(items []json.RawMessage) error {
		for _, item := range items {
			var setting struct {
				Properties struct {
					EventHubAuthorizationRuleID string
					Logs                        []exportedLog
				}
			}
			if err := json.Unmarshal(item, &setting); err != nil {
				return err
			}
			exports = exports || strings.Contains(strings.ToLower(setting.Properties.EventHubAuthorizationRuleID), "/namespaces/"+namespace+"/") &&
				slices.ContainsFunc(setting.Properties.Logs, func(l exportedLog) bool {
					return l.Enabled && (strings.EqualFold(l.Category, "Administrative") || l.CategoryGroup != "")
				})
		}
		return nil
	})
	return err == nil && !exports
}

// standIn polls for as long as the subscription exports nothing to the hub. The hub is the
// source that was asked for, so a failure here is no blind spot.
func (p *poller) standIn(ctx context.Context) {
	const pollsPerLook = 60
	options, needed := p.source.options, false
	for n := 0; ctx.Err() == nil; n++ {
		if n%pollsPerLook == 0 {
			was := needed
			if needed = p.reader.exportsNothing(ctx, p.id, options.HubNamespace); needed && !was {
				options.Logger.Warn("a subscription exports no activity to the event hub, so its log is polled", "subscription", p.id)
			}
		}
		if needed {
			if err := p.poll(ctx); err != nil && ctx.Err() == nil && n%pollsPerLook == 0 {
				options.Logger.Warn("cannot poll the activity log", "subscription", p.id, "error", options.explain(err))
			}
		}
		select {
		case <-ctx.Done():
		case <-time.After(options.ActivityInterval):
		}
	}
}

// probeExport has a check only for a subscription that exports nothing.
func (s *Source) probeExport(ctx context.Context, id string) []model.Check {
	if s.options.HubNamespace == "" || !s.subscriptions[id].reader.exportsNothing(ctx, id, s.options.HubNamespace) {
		return nil
	}
	return []model.Check{model.Check{Subject: translate.Scope(id), What: "activity log"}.Warned(
		"no diagnostic setting sends it to the event hub, so it is polled",
		"Register the provider Microsoft.Insights in the subscription, and add a diagnostic setting that sends the category Administrative to the hub.")}
}
