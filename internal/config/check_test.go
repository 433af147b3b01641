package config_test

import (
	"errors"
	"io"
	"strings"
	"testing"
)

func TestWhatASourceOrSenderWouldRefuseHasItsLine(t *testing.T) {
	const (
		azure   = "sources:\n  azure:\n    subscriptions: [00000000-0000-0000-0000-000000000000]\n    "
		hub     = azure + "event_hub: "
		aws     = "sources:\n  aws:\n    - account: 012345678901\n      regions: [eu-west-1]\n      "
		atlas   = "sources:\n  atlas:\n    projects: [0123456789abcdef01234567]\n    client_id: a\n    client_secret: b\n    "
		nats    = "notify:\n  nats:\n    url: n\n    "
		webhook = "notify:\n  destinations:\n    - name: a\n      webhook:\n        url: https://example.com\n        "
		access  = "Endpoint=sb://h/;SharedAccessKeyName=n;SharedAccessKey=" + secret
	)
	for text, want := range map[string]string{
		azure + "arm_endpoint: http://a\n    authority_host: https://b":                   "4: sources.azure.arm_endpoint: must be an https:// URL",
		azure + "arm_endpoint: https://a\n    authority_host: https://u:" + secret + "@b": "5: sources.azure.authority_host: must be an https:// URL with no user",
		azure + "ca_file: token": "4: sources.azure.ca_file: the CA file token holds no PEM certificate",
		azure + "api_versions:\n      Microsoft.App/containerApp: 2024-03-01": `5: sources.azure.api_versions.Microsoft.App/containerApp: is not a watched top-level type; did you mean "Microsoft.App/containerApps"?`,

		hub + "{name: a}":                                                   "4: sources.azure.event_hub: give either",
		hub + "{namespace: a}":                                              "4: sources.azure.event_hub: the hub's name is required",
		hub + "{namespace: 'sb://a/', name: a}":                             "4: sources.azure.event_hub: the namespace must be a host name",
		hub + "{namespace: a, name: a, consumer_group: a b}":                "4: sources.azure.event_hub: the names of the hub and consumer group",
		hub + "{name: a, connection_string: " + secret + "}":                "4: sources.azure.event_hub: the connection string must have the form",
		hub + "{name: a, connection_string: '" + access + ";EntityPath=b'}": "4: sources.azure.event_hub: the connection string's EntityPath",

		"sources:\n  kubernetes:\n    - namespaces:\n        - shop\n        - Shop": `5: sources.kubernetes[0].namespaces[1]: "Shop" must be the name of a namespace`,
		aws + "profile: a\n      access_key_id: a\n      secret_access_key: b":       "5: sources.aws[0].profile: give profile or access_key_id, not both",
		atlas + "endpoint: http://example.com":                                       "6: sources.atlas.endpoint: must be an https:// URL",
		atlas + "public_key: a":                                                      "2: sources.atlas: needs either",

		"notify:\n  nats:\n    url: 'a, nats://u:" + secret + "@'": "3: notify.nats.url: must have the form",
		nats + "token: a\n    credentials_file: token":             "2: notify.nats: give only one of",
		nats + "duplicate_window: 5ms":                             "4: notify.nats.duplicate_window: must be at least 100ms",
		nats + "nkey_seed_file: token":                             "4: notify.nats.nkey_seed_file: nkeys: no nkey seed found",
		nats + "credentials_file: .":                               "4: notify.nats.credentials_file: . is a folder",
		nats + "ca_file: token":                                    "4: notify.nats.ca_file: the CA file token holds no PEM certificate",
		nats + "cert_file: token\n    key_file: token":             "2: notify.nats: tls: failed to find any PEM data",
		webhook + "ca_file: absent":                                "6: notify.destinations[0].webhook.ca_file: read the CA file",
		"lease: 3s\nstore: postgres://u:" + secret:                 "2: store: the URL's port is not a number",
		webhook + "secret: whsec_" + secret:                        "6: notify.destinations[0].webhook.secret: begins with whsec_",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), "w.yaml:"+want) || strings.Contains(err.Error(), secret) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
	for _, text := range []string{
		azure + "api_versions: {microsoft.app/CONTAINERAPPS: 2024-03-01}",
		hub + "{connection_string: '" + access + ";EntityPath=b'}",
		atlas + "endpoint: http://127.0.0.1:1",
		webhook + "secret: whsec_AAEC",
	} {
		mustLoad(t, text)
	}
}

func TestOnlyGatherMayBeZero(t *testing.T) {
	for _, zero := range []string{"0s", "0"} {
		if got := mustLoad(t, "notify:\n  gather: "+zero).Notify.Gather; got != 0 {
			t.Errorf("%s gives %s", zero, got)
		}
	}
	expectMistakes(t, map[string]string{
		"notify:\n  gather: -1s":                            "w.yaml:2: notify.gather:",
		"notify:\n  gather: 0s\nheartbeat:\n  interval: 0s": `w.yaml:4: heartbeat.interval: "0s" is not a positive duration`,
	})
}

func TestLocateNamesOnlyASectionOfTheFile(t *testing.T) {
	c := mustLoad(t, "sources:\n  kubernetes:\n    - name: a\n    - name: b")
	for section, want := range map[string]string{"sources.kubernetes[1]": "w.yaml:4: sources.kubernetes[1]: EOF", "sources.azure": "EOF"} {
		if err := c.Locate(section, io.EOF); err.Error() != want || !errors.Is(err, io.EOF) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestYAMLThatOlderParsersRefuse(t *testing.T) {
	c := mustLoad(t, "x-a: &team.lease 3s\nlease: *team.lease\nheartbeat: {url: https://example.com/?a=b}\nstore: \"a\\/b\"")
	if c.Lease.String() != "3s" || c.Heartbeat.URL != "https://example.com/?a=b" || c.Store != "a/b" {
		t.Errorf("got %#v", c)
	}
}
