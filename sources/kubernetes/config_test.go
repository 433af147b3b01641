package kubernetes_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/watcherd/watcherd/sources/kubernetes"
)

// neverDialed is enough for New, which makes no request.
const neverDialed = "https://127.0.0.1:1"

func TestScopeIsNamedAfterTheContext(t *testing.T) {
	for _, c := range []struct{ current, context, name, want string }{
		{current: "prod", want: "k8s://prod"},
		{current: "prod", context: "other", want: "k8s://other"},
		{current: "prod", name: "shop_EU.1", want: "k8s://shop_EU.1"},
		{current: "default/api:6443/kube admin", want: "k8s://default-api-6443-kube-admin"},
		{current: "arn:aws:eks:eu-west-1:111122223333:cluster/shop", want: "k8s://shop"},
	} {
		source, err := kubernetes.New(kubernetes.Options{Kubeconfig: kubeconfig(t, c.current, neverDialed), Context: c.context, Name: c.name})
		must(t, err)
		if source.Scope() != c.want {
			t.Errorf("%+v: got %s", c, source.Scope())
		}
	}
}

func TestBadOptions(t *testing.T) {
	good := kubeconfig(t, "prod", neverDialed)
	for want, options := range map[string]kubernetes.Options{
		"absent.yaml":             {Kubeconfig: filepath.Join(t.TempDir(), "absent.yaml")},
		"has no current context":  {Kubeconfig: kubeconfig(t, "", neverDialed)},
		`no context "staging"`:    {Kubeconfig: good, Context: "staging"},
		"cannot skip every kind":  {Kubeconfig: good, Skip: []string{"*"}},
		"may hold only":           {Kubeconfig: good, Name: "eu/prod"},
		"the name of a namespace": {Kubeconfig: good, Namespaces: []string{"shop", ""}},
	} {
		if _, err := kubernetes.New(options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTheUsualRulesOutsideAPod(t *testing.T) {
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "absent"))
	if _, err := kubernetes.New(kubernetes.Options{}); !errors.Is(err, kubernetes.ErrNoCluster) {
		t.Errorf("with no configuration: %v", err)
	}
	t.Setenv("KUBECONFIG", kubeconfig(t, "prod", neverDialed))
	if source, err := kubernetes.New(kubernetes.Options{}); err != nil || source.Scope() != "k8s://prod" {
		t.Errorf("with $KUBECONFIG: %v", err)
	}
}
