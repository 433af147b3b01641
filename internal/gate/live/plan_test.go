package live

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/watcherd/watcherd/internal/config"
	"github.com/watcherd/watcherd/internal/gate"
)

const (
	subscription = "00000000-0000-4000-8000-000000000001"
	app          = "/subscriptions/" + subscription + "/resourceGroups/shop/providers/Microsoft.App/containerApps/api"
)

// selected plans without opening a source, and returns the places and ids in words.
func selected(r Request) (string, error) {
	p, err := newPlan(r)
	if err != nil {
		return "", err
	}
	var selection gate.Selection
	for _, cluster := range p.Config.Sources.Kubernetes {
		if _, err := p.selectInCluster(&selection, cluster, "k8s://"+cluster.Context); err != nil {
			return "", err
		}
	}
	if azure := p.Config.Sources.Azure; azure != nil {
		p.selectElsewhere(&selection, []string{"/subscriptions/" + azure.Subscriptions[0]})
	}
	return strings.ReplaceAll(fmt.Sprint(selection.Places, selection.Resources), subscription, "S"), nil
}

func TestSelection(t *testing.T) {
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	err := os.WriteFile(kubeconfig, []byte(`
current-context: dev
clusters: [{name: c, cluster: {server: "https://cluster.invalid"}}]
contexts: [{name: dev, context: {cluster: c, namespace: team}}, {name: prod, context: {cluster: c}}]`), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("KUBECONFIG", kubeconfig)
	one := func(word string) []string { return []string{word} }
	for _, c := range []struct {
		request Request
		command string
		want    string
	}{
		{Request{}, "make deploy -n", "[namespace team of k8s://dev] []"},
		{Request{Context: "prod"}, "", "[namespace default of k8s://prod] []"},
		{Request{Everything: true}, "", "[k8s://dev] []"},
		{Request{}, "helm upgrade api . --namespace=shop --kube-context prod", "[namespace shop of k8s://prod] []"},
		{Request{}, "/usr/bin/kubectl -nshop exec api -- echo -n hello", "[namespace shop of k8s://dev] []"},
		{Request{Namespaces: one("web")}, "kubectl -n shop apply", "[namespace web of k8s://dev] []"},
		{Request{Namespaces: one("web"), Resources: one("Deployment/api")}, "", "[] [k8s://dev/web/deployment/api]"},
		{Request{Subscriptions: one(subscription)}, "terraform apply", "[/subscriptions/S] []"},
		{Request{Subscriptions: one(subscription), Namespaces: one("web")}, "", "[namespace web of k8s://dev /subscriptions/S] []"},
		{Request{Resources: one(app)}, "", "[] [/subscriptions/S/resourcegroups/shop/providers/microsoft.app/containerapps/api]"},
		{Request{}, "az deployment group create -g shop --subscription " + subscription, "[resource group shop of /subscriptions/S] []"},

		{Request{}, "az containerapp update --subscription Production", "az account show --subscription Production"},
		{Request{ResourceGroups: one("shop")}, "", "name the Azure subscription"},
		{Request{Subscriptions: one("production")}, "", "a subscription id"},
		{Request{Resources: one("api")}, "", "KIND/NAME"},
		{Request{Resources: one("deployment/api"), Namespaces: []string{"a", "b"}}, "", "several namespaces"},
		{Request{Selector: "app in"}, "", "--selector"},
	} {
		c.request.Config, c.request.Command, c.request.Env = config.Default(), strings.Fields(c.command), func(string) string { return "" }
		got, err := selected(c.request)
		if err == nil && got != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %q, %v; want %q", got, err, c.want)
		}
	}
}

func TestWhatIsRead(t *testing.T) {
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "absent"))
	for name, c := range map[string]struct {
		request    Request
		namespaces []string
	}{
		"the cluster that helm deploys to, beside Azure": {Request{Subscriptions: []string{subscription}, Command: []string{"helm", "upgrade"}}, []string{"default"}},
		"all of a cluster that is named by its id":       {Request{Resources: []string{"k8s://dev"}}, nil},
	} {
		c.request.Config, c.request.Env = config.Default(), func(string) string { return "" }
		p, err := newPlan(c.request)
		if err != nil || len(p.Config.Sources.Kubernetes) != 1 {
			t.Fatalf("%s: no cluster is read: %v", name, err)
		}
		if got, err := p.selectInCluster(&gate.Selection{}, p.Config.Sources.Kubernetes[0], "k8s://dev"); err != nil || !slices.Equal(got, c.namespaces) {
			t.Errorf("%s: %q, %v", name, got, err)
		}
	}
}
