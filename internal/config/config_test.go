package config_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/watcherd/watcherd/internal/config"
	"github.com/watcherd/watcherd/model"
)

const secret = "xoxb-very-secret"

func load(t *testing.T, text string) (config.Config, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, content := range map[string]string{"w.yaml": text, "token": secret + "\n", "empty": ""} {
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return config.Load("w.yaml", func(name string) (string, bool) {
		value, ok := map[string]string{"SLACK_BOT_TOKEN": secret, "ODD": "a: b\n# c", "EMPTY": "", "NS": "shop"}[name]
		return value, ok
	})
}

func sameSettings(a, b config.Config) bool {
	return cmp.Equal(a, b, cmpopts.IgnoreUnexported(config.Config{}))
}

func TestValuesAreReadAsWritten(t *testing.T) {
	c, err := load(t, "\ufeff"+strings.ReplaceAll(`# a comment
listen: ":9000"
retention: 7d
api: {token_file: token}
graces:
  definite: &short 5s
  recovery: *short
sources:
  kubernetes:
    - {name: prod, helm: false}
  aws:
    - account: 012345678901
      regions: [eu-west-1]
notify:
  nats: {url: n, token: "${ODD}/$${KEPT}"}
  slack:
`, "\n", "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	want := config.Default()
	want.Listen, want.Retention, want.API.Token = ":9000", 7*24*time.Hour, secret
	want.Files = config.Files{"token"}
	want.Graces.Definite, want.Graces.Recovery = 5*time.Second, 5*time.Second
	want.Sources.Kubernetes = []config.Kubernetes{{Name: "prod", Helm: new(false)}}
	want.Sources.AWS = []config.AWS{{Account: "012345678901", Regions: []string{"eu-west-1"}}}
	want.Notify.NATS = &config.NATS{URL: "n", Token: "a: b\n# c/${KEPT}"}
	if !sameSettings(c, want) {
		t.Errorf("got  %#v\nwant %#v", c, want)
	}
	if printed := fmt.Sprintf("%v %+v", c, c.API); strings.Contains(printed, secret) {
		t.Errorf("printing shows the secret: %s", printed)
	}
}

func TestAnEmptyFileIsTheDefaults(t *testing.T) {
	for _, text := range []string{"", "# nothing yet\n", "---\n"} {
		if c, err := load(t, text); err != nil || !sameSettings(c, config.Default()) {
			t.Errorf("%q gives %+v, %v", text, c, err)
		}
	}
}

func TestMistakesNameTheFileLineAndKey(t *testing.T) {
	for text, want := range map[string]string{
		"store: a.db\nlisen: x":                                         `w.yaml:2: lisen: unknown key; did you mean "listen"?`,
		"notify:\n  slack:\n    webhook: " + secret:                     `w.yaml:3: notify.slack.webhook: unknown key; did you mean "webhook_url"?`,
		"sources:\n  kubernetes:\n    - name: a\n    - kubconfig: b":    `w.yaml:4: sources.kubernetes[1].kubconfig: unknown key; did you mean "kubeconfig"?`,
		"sources:\n  kubernetes:\n    name: a":                          "sources.kubernetes: must be a list",
		"sources:\n  kubernetes:\n    - name: a\n    - name: a":         `w.yaml:4: sources.kubernetes[1].name: "a" names an earlier cluster too`,
		"sources:\n  azure:\n    subscriptions:\n      - Production":    `w.yaml:4: sources.azure.subscriptions[0]: "Production" must be a subscription id`,
		"sources:\n  azure:\n    credential: az":                        `w.yaml:3: sources.azure.credential: "az" is not one of`,
		"\nsources:\n  azure:\n    cloud: public":                       "w.yaml:3: sources.azure.subscriptions: must list at least one",
		"notify:\n  slack:\n    token: " + secret + "\n    channel: #a": "w.yaml:4: notify.slack.channel: is required with a token; quote",
		"notify:\n  slack:\n    webhook_url: " + secret:                 "w.yaml:3: notify.slack.webhook_url: must be an http or https URL",
		"api:\n  token: ${UNSET}":                                       "w.yaml:2: api.token: the environment variable UNSET is not set",
		"api:\n  token: " + secret + "\n  token_file: token":            "w.yaml:3: api.token_file: give token or token_file, not both",
		"api:\n  token: ${UNSET:=" + secret + "}":                       "w.yaml:2: api.token: only a variable's name can stand in ${...}",
		"api:\n  token: !vault " + secret:                               "w.yaml:2: api.token: has a YAML tag",
		"ops_listen: :90900":                                            `w.yaml:1: ops_listen: ":90900" is not an address`,
		"api:\n  token_file: empty":                                     "w.yaml:2: api.token_file: empty is empty",
		"api:\n  token_file: absent":                                    "w.yaml:2: api.token_file: absent: no such file",
		"api:\n  token: " + secret + "\n bad: [":                        "w.yaml:3: not valid YAML",
		"store: a\nstore: b":                                            "w.yaml:2: not valid YAML",
		"store: a\n---\nstore: b":                                       "w.yaml:3: a second YAML document",
		"store: mysql://u:" + secret + "@db/w":                          "w.yaml:1: store: must be the path of a SQLite file",
		"listen: 0.0.0.0:8080":                                          "w.yaml:1: listen: is not a loopback address, so api.token is required",
		"listen: 8080":                                                  `w.yaml:1: listen: "8080" is not an address`,
		"graces:\n  stalled: 10":                                        `w.yaml:2: graces.stalled: "10" is not a positive duration`,
		"retention: 1h":                                                 "w.yaml:1: retention: must be at least graces.event",
		"schedules:\n  sweep: TZ=UTC":                                   "w.yaml:2: schedules.sweep: has a time zone and no schedule",
		"schedules:\n  sweep: 0 0 30 2 *":                               "w.yaml:2: schedules.sweep: names a date that never comes",
		"schedules:\n  sweep: '@every 0s'":                              "w.yaml:2: schedules.sweep: must not run more often",
		"watch:\n  exclude:\n    - {}":                                  "w.yaml:3: watch.exclude[0]: has no key",
		"- a":                                                           "w.yaml: must be a section of keys",
	} {
		t.Run(want, func(t *testing.T) {
			_, err := load(t, text)
			if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), secret) {
				t.Errorf("%q gives %v", text, err)
			}
		})
	}
}

func TestFilters(t *testing.T) {
	c, err := load(t, `
watch:
  include: [{namespace: shop-*}]
  exclude:
    - resource_group: "*-sandbox"
    - {kind: service, tags: {Team: "da*a"}}
    - resource: k8s://*/deployment/canary`)
	if err != nil {
		t.Fatal(err)
	}
	in := func(label, value string) map[string]string { return map[string]string{label: value} }
	for _, test := range []struct {
		resource model.Resource
		watched  bool
	}{
		{model.Resource{Labels: in("namespace", "shop-eu")}, true},
		{model.Resource{Labels: in("namespace", "shop")}, false},
		{model.Resource{Labels: in("cluster", "prod")}, true},
		{model.Resource{Labels: in("resource_group", "web")}, true},
		{model.Resource{Labels: in("resource_group", "Web-Sandbox")}, false},
		{model.Resource{Kind: "Service", Tags: in("team", "data")}, false},
		{model.Resource{Kind: "Service", Tags: in("team", "da")}, true},
		{model.Resource{Kind: "Deployment", Tags: in("team", "data")}, true},
		{model.Resource{ID: "k8s://prod/shop-eu/deployment/canary", Labels: in("namespace", "shop-eu")}, false},
	} {
		if got := c.Engine().Watch(&test.resource); got != test.watched {
			t.Errorf("watching %+v is %v", test.resource, got)
		}
	}
}

func keysOf(prefix string, section reflect.Type) (keys []string) {
	for field := range section.Fields() {
		key, inner := prefix+field.Tag.Get("yaml"), field.Type
		switch {
		case key == prefix:
		case key == "notify.destinations[].slack", key == "notify.destinations[].nats", key == "policies[].graces", inner == reflect.TypeFor[model.Matcher]():
			// Their own keys are described once, elsewhere.
			keys = append(keys, key)
		case inner == reflect.TypeFor[[]config.Filter]():
			keys = append(keys, key)
			for field := range inner.Elem().Fields() {
				keys = append(keys, field.Tag.Get("yaml"))
			}
		case inner.Kind() == reflect.Slice && inner.Elem().Kind() == reflect.Struct:
			keys = append(keys, keysOf(key+"[].", inner.Elem())...)
		case inner.Kind() == reflect.Pointer && inner.Elem().Kind() == reflect.Struct:
			keys = append(keys, keysOf(key+".", inner.Elem())...)
		case inner.Kind() == reflect.Struct:
			keys = append(keys, keysOf(key+".", inner)...)
		default:
			keys = append(keys, key)
		}
	}
	return keys
}

func TestTheManualHasEveryKeyAndItsExamplesLoad(t *testing.T) {
	manual, err := os.ReadFile(filepath.Join("..", "..", "docs", "configuration.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, key := range keysOf("", reflect.TypeFor[config.Config]()) {
		if !strings.Contains(string(manual), "`"+key+"`") {
			t.Errorf("the manual lacks %s", key)
		}
	}
	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(string(manual), -1)
	if len(examples) == 0 {
		t.Fatal("the manual has no example")
	}
	for _, example := range examples {
		if _, err := load(t, example[1]); err != nil {
			t.Errorf("%s\n%v", example[1], err)
		}
	}
}
