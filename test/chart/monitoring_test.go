package chart

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

type serviceMonitor struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Selector  metav1.LabelSelector `json:"selector"`
		Endpoints []map[string]string  `json:"endpoints"`
	} `json:"spec"`
}

// The operator names a job after the Service that it scrapes.
func TestTheRulesSelectWhatIsScraped(t *testing.T) {
	t.Parallel()
	m := render(t, example("everything"), "--set=fullnameOverride="+strings.Repeat("long", 20))
	monitor := only[serviceMonitor](t, m, "ServiceMonitor").Spec
	var scraped []string
	for _, service := range all[corev1.Service](t, m, "Service") {
		if labels.SelectorFromSet(monitor.Selector.MatchLabels).Matches(labels.Set(service.Labels)) && service.Spec.Ports[0].Name == monitor.Endpoints[0]["port"] {
			scraped = append(scraped, service.Name)
		}
	}
	if len(scraped) != 1 || len(scraped[0]) > 63 {
		t.Fatalf("want one Service with a valid name, got %q", scraped)
	}
	var rules string
	for _, object := range m {
		if object.GetKind() == "PrometheusRule" {
			rules = fmt.Sprint(object.Object["spec"])
		}
	}
	expect(t, "selectors", strings.Count(rules, fmt.Sprintf(`{job=%q, namespace="ops"`, scraped[0])),
		strings.Count(read(t, chartDir+"/monitoring/alerts.yaml"), "{SELECTOR"))
	expect(t, "the dashboard is JSON", json.Valid([]byte(read(t, chartDir+"/monitoring/dashboard.json"))), true)
}

// A failing store makes the pod unready, which is when its metrics and its health route are needed.
func TestAnUnreadyPodIsReachedUnlessAnotherCouldServe(t *testing.T) {
	t.Parallel()
	for store, want := range map[string]map[string]bool{
		"postgres.urlSecret.name=":         {"ops": true, "api": true},
		"postgres.urlSecret.name=database": {"ops": true, "api": false},
	} {
		reached := map[string]bool{}
		for _, service := range all[corev1.Service](t, render(t, example("default"), "--set=api.tokenSecret.name=token,"+store), "Service") {
			reached[service.Spec.Ports[0].Name] = service.Spec.PublishNotReadyAddresses
		}
		expect(t, store, reached, want)
	}
}
