package config

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"

	"github.com/watcherd/watcherd/sources/azure/eventhub"
	"github.com/watcherd/watcherd/sources/azure/translate"
	"github.com/watcherd/watcherd/util/httpurl"
	"github.com/watcherd/watcherd/util/nearest"
)

func (s Sources) check(r *report) {
	for i, cluster := range s.Kubernetes {
		key := fmt.Sprintf("sources.kubernetes[%d]", i)
		if cluster.Name != "" {
			r.match(key+".name", cluster.Name, `[A-Za-z0-9][\w.-]*`, "letters, digits, dots, dashes and underscores")
		} else if len(s.Kubernetes) > 1 || cluster.RunsOn != "" {
			r.add(key+".name", "is required with runs_on, and when there are several clusters")
		}
		if cluster.Name != "" && slices.ContainsFunc(s.Kubernetes[:i], func(other Kubernetes) bool { return other.Name == cluster.Name }) {
			r.add(key+".name", fmt.Sprintf("%q names an earlier cluster too", cluster.Name))
		}
		r.fileExists(key+".kubeconfig", cluster.Kubeconfig)
		r.oneOf(key+".credential", cluster.Credential, "kubeconfig", "azure")
		for j, group := range cluster.Groups {
			r.match(fmt.Sprintf("%s.groups[%d]", key, j), group, `[a-z0-9*][a-z0-9*.-]*`, "an API group with no version, such as cert-manager.io or *.crossplane.io")
		}
		for j, namespace := range cluster.Namespaces {
			r.match(fmt.Sprintf("%s.namespaces[%d]", key, j), namespace, `[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?`, "the name of a namespace")
		}
	}
	if s.Azure != nil {
		s.Azure.check(r)
	}
	for i, account := range s.AWS {
		key := fmt.Sprintf("sources.aws[%d]", i)
		account.check(r, key)
		if slices.ContainsFunc(s.AWS[:i], func(other AWS) bool { return other.Account == account.Account }) {
			r.add(key+".account", "is listed twice; give one entry all its regions")
		}
	}
	if s.Atlas != nil {
		s.Atlas.check(r)
	}
}

// fillFrom takes what a client secret lacks from the variables that Azure's own tools read.
func (a *Azure) fillFrom(env Environment) {
	if a.Credential != "client_secret" {
		return
	}
	tenant, _ := env("AZURE_TENANT_ID")
	client, _ := env("AZURE_CLIENT_ID")
	secret, _ := env("AZURE_CLIENT_SECRET")
	a.TenantID, a.ClientID, a.ClientSecret = cmp.Or(a.TenantID, tenant), cmp.Or(a.ClientID, client), cmp.Or(a.ClientSecret, Secret(secret))
}

func (a Azure) check(r *report) {
	const key = "sources.azure"
	r.ids(key+".subscriptions", a.Subscriptions, `(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`, "a subscription id, as `az account show --query id` prints it")
	r.oneOf(key+".credential", a.Credential, "default", "cli", "workload_identity", "managed_identity", "client_secret")
	if a.ClientSecret != "" && a.Credential != "client_secret" {
		r.add(key+".client_secret", "is used only with credential: client_secret")
	}
	if a.Credential == "client_secret" && (a.TenantID == "" || a.ClientID == "" || a.ClientSecret == "") {
		r.add(key+".credential", "client_secret needs tenant_id, client_id and client_secret")
	}
	r.oneOf(key+".cloud", a.Cloud, "public", "usgovernment", "china")
	if (a.ARMEndpoint == "") != (a.AuthorityHost == "") {
		r.add(key, "arm_endpoint and authority_host go together")
	}
	r.azureURL(key+".arm_endpoint", a.ARMEndpoint)
	r.azureURL(key+".authority_host", a.AuthorityHost)
	r.caFile(key+".ca_file", a.CAFile)
	a.checkAPIVersions(r, key+".api_versions")
	if a.EventHub != nil {
		a.EventHub.check(r, key+".event_hub")
	}
}

// azureURL refuses http, since Azure's SDK sends tokens only over TLS.
func (r *report) azureURL(key, value string) {
	if u, ok := httpurl.Parse(value); value != "" && (!ok || u.Scheme != "https" || u.User != nil) {
		r.add(key, "must be an https:// URL with no user name")
	}
}

func (a Azure) checkAPIVersions(r *report, key string) {
	var types []string
	for _, kind := range translate.Kinds() {
		types = append(types, kind.Type)
	}
	for _, given := range slices.Sorted(maps.Keys(a.APIVersions)) {
		// Any type can be given one, so only what lacks or adds the plural of a declared type is taken for a slip.
		near := nearest.Name(given, types)
		if strings.Count(given, "/") != 1 || strings.EqualFold(given+"s", near) || strings.EqualFold(given, near+"s") {
			r.add(key+"."+given, fmt.Sprintf("is not a watched top-level type; did you mean %q?", near))
		}
	}
}

func (h EventHub) check(r *report, key string) {
	hub := eventhub.Options{Namespace: h.Namespace, ConnectionString: string(h.ConnectionString), Name: h.Name, ConsumerGroup: h.ConsumerGroup}
	r.addError(key, hub.CheckAddress())
}

func (a AWS) check(r *report, key string) {
	r.match(key+".account", a.Account, `\d{12}`, "an account id of 12 digits")
	r.ids(key+".regions", a.Regions, `[a-z]+(-[a-z]+)+-\d+`, "a region such as eu-west-1")
	if (a.AccessKeyID == "") != (a.SecretAccessKey == "") {
		r.add(key, "access_key_id and secret_access_key go together")
	}
	if a.AccessKeyID != "" && a.Profile != "" {
		r.add(key+".profile", "give profile or access_key_id, not both")
	}
	r.httpURL(key+".endpoint", a.Endpoint)
}

func (a Atlas) check(r *report) {
	const key = "sources.atlas"
	r.ids(key+".projects", a.Projects, `[0-9a-f]{24}`, "a project id of 24 hexadecimal digits")
	serviceAccount, apiKeys := a.ClientID != "", a.PublicKey != ""
	if serviceAccount == apiKeys || serviceAccount != (a.ClientSecret != "") || apiKeys != (a.PrivateKey != "") {
		r.add(key, "needs either client_id and client_secret, or public_key and private_key")
	}
	if u, ok := httpurl.Parse(a.Endpoint); a.Endpoint != "" && (!ok || u.Scheme != "https" && !net.ParseIP(u.Hostname()).IsLoopback()) {
		r.add(key+".endpoint", "must be an https:// URL, unless its host is a loopback address")
	}
}

// ids checks a list that must hold at least one value, and none twice.
func (r *report) ids(key string, values []string, pattern, description string) {
	if len(values) == 0 {
		r.add(key, "must list at least one")
	}
	for i, value := range values {
		item := fmt.Sprintf("%s[%d]", key, i)
		r.match(item, value, pattern, description)
		if slices.ContainsFunc(values[:i], func(earlier string) bool { return strings.EqualFold(earlier, value) }) {
			r.add(item, "is listed twice")
		}
	}
}
