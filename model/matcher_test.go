package model_test

import (
	"strings"
	"testing"

	"github.com/watcherd/watcherd/model"
)

func TestMatcher(t *testing.T) {
	f := model.Finding{
		Incident: "i1", Detector: "failed-rollout", Severity: model.Critical, Resource: "k8s://prod/shop-eu/deployment/api",
		Labels: map[string]string{model.LabelCluster: "prod", model.LabelNamespace: "shop-eu"},
		Tags:   map[string]string{"app.kubernetes.io/name": "api", "Team": "a=b"},
	}
	for words, want := range map[string]bool{
		"":                                   true,
		"cluster=PROD namespace=shop-*":      true,
		"cluster=prod namespace=shop":        false,
		"resource=k8s://*/api detector=*out": true,
		"incident=i1 severity=critical":      true,
		"incident=i":                         false,
		"severity=warning":                   false,
		"resource-group=*":                   false,
		"subscription=*":                     false,
		"label.app.kubernetes.io/name=api":   true,
		"tag.team=a=b":                       true,
		"tag.owner=*":                        false,
	} {
		m, err := model.ParseMatcher(strings.Fields(words))
		if err != nil || m.Matches(f) != want {
			t.Errorf("%q: matches is %v, error %v", words, m.Matches(f), err)
		}
		if again, err := model.ParseMatcher(m.Words()); err != nil || again.String() != m.String() {
			t.Errorf("%q is read back as %q, %v", m, again, err)
		}
	}
}

func TestBadMatchersSayWhy(t *testing.T) {
	for words, want := range map[string]string{
		"prod":                "key=value",
		"cluster=":            "key=value",
		"namspace=a":          "use incident, detector, severity",
		"cluster=a cluster=b": "twice",
		"tag.a=1 label.a=2":   "twice",
		"tag.=1":              "no name",
		"severity=high":       "not critical, warning or info",
		"cluster=\x1b[2J":     "one line",
	} {
		if _, err := model.ParseMatcher(strings.Fields(words)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v", words, err)
		}
	}
}
