package azure

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/azure/activitylog"
	"github.com/watcherd/watcherd/sources/azure/translate"
	"github.com/watcherd/watcherd/sources/internal/events"
)

// TranslatorOptions adjust [NewTranslator].
type TranslatorOptions struct {
	// Clusters maps the id of an AKS cluster to its Kubernetes source's name.
	// The default is the AKS name.
	Clusters map[string]string
	// Rules are the user's. Those for ARM types count.
	Rules []model.Rule
}

// NewTranslator returns the translator for a timeline's "azure" lines: the
// bodies of ARM GETs. Its scope is "/subscriptions/ID".
func NewTranslator(subscription string, options TranslatorOptions) model.Translator {
	return translate.New(subscription, translate.Options{Clusters: options.Clusters, Rules: options.Rules})
}

// NewActivityTranslator returns the translator for a timeline's
// "azure-activity" lines: the activity log in any shape, or a row of Resource Graph's history. Malformed records come
// out of Flush as rejects, so its Apply never fails. The log is a scope of its
// own, since it can be unreadable while the resources are not. Lines about
// an event hub's outages have the hub's scope in place of a subscription.
func NewActivityTranslator(subscription string) model.Translator {
	scope := activityScope(subscription)
	if strings.HasPrefix(subscription, "eventhub://") {
		scope = subscription
	}
	catalog, messages := translate.NewCatalog(), 0
	return events.NewTranslator(scope, func(next *model.Observation, object json.RawMessage, _ bool) error {
		messages++
		if bytes.Contains(object, []byte(`"changeAttributes"`)) {
			if notice, ok := translate.ReadNotice(object); ok {
				next.Changes = append(next.Changes, notice.Change)
			}
			return nil
		}
		records, bad := activitylog.Decode(object)
		for _, record := range records {
			if activity, ok := catalog.Activity(record); ok {
				next.Changes = append(next.Changes, activity.Change)
			}
		}
		for i, err := range bad {
			where := fmt.Sprintf("%s, activity message %d, reject %d", scope, messages, i+1)
			next.Rejects = append(next.Rejects, model.Reject{Where: where, Reason: err.Error()})
		}
		return nil
	})
}
