package translate

import (
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func webhookKind(name string, r reader) *Kind {
	return &Kind{
		Name: name, APIVersion: "admissionregistration.k8s.io/v1", Resource: strings.ToLower(name) + "s",
		Protobuf: admissionv1.AddToScheme, ClusterWide: true, reader: r,
		fields: under("webhooks", "name", "failurePolicy", "rules.operations",
			"clientConfig.service.namespace", "clientConfig.service.name"),
	}
}

func validatingWebhookKind() *Kind {
	return webhookKind("ValidatingWebhookConfiguration", readerOf[admissionv1.ValidatingWebhookConfiguration]{
		record: func(c *admissionv1.ValidatingWebhookConfiguration) record {
			r := webhookRouter(&c.ObjectMeta)
			for _, w := range c.Webhooks {
				r.addWebhook(&c.ObjectMeta, w.Name, w.ClientConfig.Service, w.FailurePolicy, len(w.Rules))
			}
			return r
		},
	})
}

func mutatingWebhookKind() *Kind {
	return webhookKind("MutatingWebhookConfiguration", readerOf[admissionv1.MutatingWebhookConfiguration]{
		record: func(c *admissionv1.MutatingWebhookConfiguration) record {
			r := webhookRouter(&c.ObjectMeta)
			for _, w := range c.Webhooks {
				r.addWebhook(&c.ObjectMeta, w.Name, w.ClientConfig.Service, w.FailurePolicy, len(w.Rules))
			}
			return r
		},
	})
}

func webhookRouter(m *metav1.ObjectMeta) *router { return &router{write: lastWrite(m, anyFields)} }

func anyFields(metav1.ManagedFieldsEntry) bool { return true }

func (r *router) addWebhook(m *metav1.ObjectMeta, name string, service *admissionv1.ServiceReference,
	policy *admissionv1.FailurePolicyType, rules int,
) {
	if service == nil || optedOut(m) || m.DeletionTimestamp != nil {
		return
	}
	need := needAlways
	if rules == 0 || policy != nil && *policy == admissionv1.Ignore {
		need = needOptional
	}
	r.routes = append(r.routes, route{
		service: ref{kindService, service.Namespace, service.Name}, need: need, name: "webhook " + name, webhook: name,
	})
}
