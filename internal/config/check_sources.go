package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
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
	r.httpURL(key+".arm_endpoint", a.ARMEndpoint)
	r.httpURL(key+".authority_host", a.AuthorityHost)
	r.fileExists(key+".ca_file", a.CAFile)
	switch hub := a.EventHub; {
	case hub == nil:
	case (hub.Namespace == "") == (hub.ConnectionString == ""):
		r.add(key+".event_hub", "needs either namespace or connection_string")
	case hub.Name == "" && !strings.Contains(strings.ToLower(string(hub.ConnectionString)), "entitypath="):
		r.add(key+".event_hub.name", "is required")
	}
}

func (a AWS) check(r *report, key string) {
	r.match(key+".account", a.Account, `\d{12}`, "an account id of 12 digits")
	r.ids(key+".regions", a.Regions, `[a-z]+(-[a-z]+)+-\d+`, "a region such as eu-west-1")
	if (a.AccessKeyID == "") != (a.SecretAccessKey == "") {
		r.add(key, "access_key_id and secret_access_key go together")
	}
	r.httpURL(key+".endpoint", a.Endpoint)
}

func (a Atlas) check(r *report) {
	const key = "sources.atlas"
	r.ids(key+".projects", a.Projects, `[0-9a-f]{24}`, "a project id of 24 hexadecimal digits")
	serviceAccount, apiKeys := a.ClientID != "" && a.ClientSecret != "", a.PublicKey != "" && a.PrivateKey != ""
	if serviceAccount == apiKeys {
		r.add(key, "needs either client_id and client_secret, or public_key and private_key")
	}
	r.httpURL(key+".endpoint", a.Endpoint)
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
