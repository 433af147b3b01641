package chart

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/watcherd/watcherd/sources/kubernetes/translate"

	"github.com/watcherd/watcherd/internal/config"
)

func expectRefusal(t *testing.T, text string, words ...string) {
	t.Helper()
	_, err := try(t, "helm", "template", "watcherd", chartDir, values(t, "image: {repository: watcherd}"), values(t, text))
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Errorf("%s: got %v, want a refusal with %q", text, err, word)
		}
	}
}

// Mistakes are listed together, so one case makes as many as it can.
func TestContradictionsAreRefused(t *testing.T) {
	t.Parallel()
	const subscription = "subscriptions: [00000000-0000-0000-0000-000000000001]"
	for text, words := range map[string][]string{
		`{image: {repository: ""}, replicas: 2, serviceAccount: {create: false}, aws: {regions: [eu-west-1], roleArn: "arn:aws:iam::111122223333:role/r"}}`: {
			"image.repository is required", "replicas above 1 need postgres", "serviceAccount.name is required", "aws.account and aws.regions", "aws.roleArn annotates"},
		`{podDisruptionBudget: {enabled: true}, ingress: {enabled: true}, service: {type: LoadBalancer}, api: {readTokenSecret: {name: a}}}`: {
			"podDisruptionBudget needs", "ingress needs api.tokenSecret", "ingress.host is required", "service.type needs", "api.readTokenSecret needs"},
		`{networkPolicy: {enabled: true, metricsFrom: []}, ingress: {enabled: true}, serviceMonitor: {enabled: true}}`: {
			"networkPolicy.apiFrom must", "networkPolicy.metricsFrom must"},
		`{postgres: {urlSecret: {name: a}}, persistence: {existingClaim: a}, prometheusRule: {enabled: true}, kubernetes: {enabled: false}}`: {
			"persistence.existingClaim is not used", "prometheusRule needs", "nothing is watched"},
		`{kubernetes: {extraKinds: [{group: "*"}]}}`:                                       {"would reach Secrets"},
		`{kubernetes: {extraKinds: [{group: "", resources: [secrets]}]}}`:                  {"would reach Secrets"},
		`{kubernetes: {namespaced: true, extraKinds: [{group: a.io, clusterWide: true}]}}`: {"makes no ClusterRole"},
		`{kubernetes: {kinds: {widgets.example.com: true}}}`:                               {"kubernetes.extraKinds"},
		`{kubernetes: {namespaced: true, kinds: {` + namespacedKindsOff() + `}}}`:          {"leaves nothing to read"},
		`azure: {clientSecret: {name: a}, eventHub: {namespace: a, connectionStringSecret: {name: a}}}`: {
			"azure.subscriptions is required", "used only with", "either namespace or", "eventHub.name is required"},
		`azure: {` + subscription + `, eventHub: {name: a}}`:       {"azure.clientId is required", "either namespace or"},
		`azure: {` + subscription + `, credential: client_secret}`: {"client_secret needs"},
		`{slack: {tokenSecret: {name: a}, webhookSecret: {name: a}}, nats: {url: "nats://user:word@nats", urlSecret: {name: a}}}`: {
			"tokenSecret or webhookSecret", "slack.channel is required", "url or urlSecret, not both", "nats.url holds a credential"},
		`{slack: {channel: "#deploys"}, nats: {stream: A}}`:                  {"need slack.tokenSecret", "nats needs url"},
		`config: {listen: ":8080"}`:                                          {"config.listen is already set"},
		`config: {store_file: /a}`:                                           {"config.store_file is already set"},
		`{postgres: {urlSecret: {name: a}}, config: {store: watcherd.db}}`:   {"config.store is already set"},
		`{nats: {url: "nats://a"}, config: {notify: {nats: {url: "b:4"}}}}`:  {"config.notify.nats.url is already set"},
		`{replica: 2, kubernetes: {kinds: {secrets: true}}, api: {toke: a}}`: {"replica", "secrets", "toke"},
		`{aws: {account: 111122223333}, image: {repository: "watcherd:1"}}`:  {"account", "repository"},
	} {
		expectRefusal(t, strings.ReplaceAll(text, "\t", ""), words...)
	}
}

// withSecrets returns YAML that sets every secret below a section of the configuration, and their paths.
func withSecrets(section reflect.Type, path string) (text string, paths []string) {
	switch {
	case section.Kind() == reflect.Pointer:
		return withSecrets(section.Elem(), path)
	case section.Kind() == reflect.Slice:
		text, paths = withSecrets(section.Elem(), path+"[0]")
		return "[" + text + "]", paths
	case section.Kind() == reflect.Struct:
		for field := range section.Fields() {
			key := field.Tag.Get("yaml")
			if value, below := withSecrets(field.Type, path+"."+key); key != "" && len(below) > 0 {
				text, paths = text+key+": "+value+", ", append(paths, below...)
			}
		}
		return "{" + text + "}", paths
	case section != reflect.TypeFor[config.Secret]() || path == "config.store": // The chart sets the store.
		return "", nil
	case strings.HasSuffix(path, ".nats.url") || strings.HasSuffix(path, ".alertmanager.url"):
		// These are secret only for the password that they may hold.
		return `"https://user:hunter2@example.com"`, []string{path}
	}
	return "hunter2", []string{path}
}

func TestNoCredentialCanBeAValue(t *testing.T) {
	t.Parallel()
	text, paths := withSecrets(reflect.TypeFor[config.Config](), "config")
	if len(paths) < 10 {
		t.Fatalf("found only these secrets: %v", paths)
	}
	for i := range paths {
		paths[i] += " is a credential"
	}
	expectRefusal(t, "config: "+text, paths...)
	render(t, values(t, `config: {notify: {slack: {token: "${TOKEN}", channel: a}}, watch: {exclude: [{tags: {secret: "yes"}}]}}`))
}

type schema struct {
	Properties           map[string]schema
	AdditionalProperties json.RawMessage
	Items                *schema
	Definitions          map[string]schema
}

func (s schema) expectClosed(t *testing.T, path string) {
	if s.Properties != nil && string(s.AdditionalProperties) != "false" {
		t.Errorf("%s takes unknown keys", path)
	}
	if s.Items != nil {
		s.Items.expectClosed(t, path+"[]")
	}
	for _, children := range []map[string]schema{s.Properties, s.Definitions} {
		for name, child := range children {
			child.expectClosed(t, path+"."+name)
		}
	}
}

func TestEverySectionOfTheSchemaRejectsUnknownKeys(t *testing.T) {
	var s schema
	must(t, json.Unmarshal([]byte(read(t, chartDir+"/values.schema.json")), &s))
	s.expectClosed(t, "values")
}

func namespacedKindsOff() string {
	var off []string
	for _, k := range translate.Kinds() {
		if !k.ClusterWide && !k.Helm && k.Key() == k.Name {
			off = append(off, k.Resource+": false")
		}
	}
	return strings.Join(off, ", ")
}
