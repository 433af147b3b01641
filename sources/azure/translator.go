package azure

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/azure/activitylog"
	"github.com/watcherd/watcherd/sources/azure/translate"
)

// TranslatorOptions adjust [NewTranslator].
type TranslatorOptions struct {
	// Clusters maps the id of an AKS cluster to its Kubernetes source's name.
	// The default is the AKS name.
	Clusters map[string]string
}

// NewTranslator returns the translator for a timeline's "azure" lines: the
// bodies of ARM GETs. Its scope is "/subscriptions/ID".
func NewTranslator(subscription string, options TranslatorOptions) model.Translator {
	return translate.New(subscription, translate.Options{Clusters: options.Clusters})
}

// NewActivityTranslator returns the translator for a timeline's
// "azure-activity" lines: the activity log in any shape. Malformed records come
// out of Flush as rejects, so its Apply never fails. The log is a scope of its
// own, since it can be unreadable while the resources are not. Lines about
// an event hub's outages have the hub's scope in place of a subscription.
func NewActivityTranslator(subscription string) model.Translator {
	scope := activityScope(subscription)
	if strings.HasPrefix(subscription, "eventhub://") {
		scope = subscription
	}
	return &activityTranslator{catalog: translate.NewCatalog(), next: model.Observation{Scope: scope}}
}

type activityTranslator struct {
	catalog  translate.Catalog
	messages int
	next     model.Observation
}

func (t *activityTranslator) Apply(object json.RawMessage, _ bool) error {
	t.messages++
	records, bad := activitylog.Decode(object)
	for _, record := range records {
		if activity, ok := t.catalog.Activity(record); ok {
			t.next.Changes = append(t.next.Changes, activity.Change)
		}
	}
	for i, err := range bad {
		where := fmt.Sprintf("%s, activity message %d, reject %d", t.next.Scope, t.messages, i+1)
		t.next.Rejects = append(t.next.Rejects, model.Reject{Where: where, Reason: err.Error()})
	}
	return nil
}

// A log has no listing: nothing in it is ever gone.
func (*activityTranslator) StartListing()  {}
func (*activityTranslator) FinishListing() {}

func (t *activityTranslator) Flush() model.Observation {
	o := t.next
	t.next = model.Observation{Scope: o.Scope}
	return o
}
