package config_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/watcherd/watcherd/internal/config"
)

func mustLoad(t *testing.T, text string) config.Config {
	t.Helper()
	c, err := load(t, text)
	if err != nil {
		t.Fatalf("%q gives %v", text, err)
	}
	return c
}

// expectMistakes loads each text, and looks for its words in the error.
func expectMistakes(t *testing.T, cases map[string]string) {
	t.Helper()
	for text, want := range cases {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.200q gives %.300v, want %q", text, err, want)
		}
	}
}

func TestEmptyDocumentsHideNothing(t *testing.T) {
	gaps := []string{"---\n---\n", "---\n# Source: a\n---\n", "...\n", "...\n...\n", "---\n...\n---\n", "--- # a\n\n--- # b\n", "---\nnull\n---\n", "...\n%YAML 1.2\n---\n"}
	for _, gap := range gaps {
		for _, text := range []string{gap + "lease: 3s\n", "lease: 3s\n" + gap, strings.ReplaceAll(gap+"lease: 3s\n"+gap, "\n", "\r\n")} {
			if c := mustLoad(t, text); c.Lease != 3*time.Second {
				t.Errorf("%q gives a lease of %s", text, c.Lease)
			}
		}
		line := strings.Count(gap, "\n") + 1
		expectMistakes(t, map[string]string{
			gap + "lese: 3s\n":                    fmt.Sprintf("w.yaml:%d: lese: unknown key", line),
			"lease: 3s\n" + gap + "store: a.db\n": fmt.Sprintf("w.yaml:%d: a second YAML document", line+1),
		})
	}
}

func TestNoKeyIsGivenTwice(t *testing.T) {
	expectMistakes(t, map[string]string{
		"graces: {stalled: 1m, stalled: 2m}":                 "w.yaml:1:",
		"lease: 3s\n\"lease\": 4s":                           "w.yaml:2:",
		"lease: 3s\n? lease\n: 4s":                           "w.yaml:2:",
		"x-a: &a lease\nlease: 3s\n*a : 4s":                  "w.yaml:3: lease: is given twice",
		"watch:\n  exclude:\n    - tags: {a: b, 'a': c}":     "w.yaml:3:",
		"graces:\n  <<: {stalled: 1m, stalled: 2m}":          "w.yaml:2:",
		"graces:\n  <<: {stalled: 1m}\n  <<: {definite: 1m}": "w.yaml:3:",
	})
}

func TestMergeKeys(t *testing.T) {
	c := mustLoad(t, `
x-slow: &slow {stalled: 1h, approval: 1h, recovery: 1h}
x-quick: &quick
  <<: {unreadable: 2s, stalled: 9s}
  definite: 1s
  stalled: 1s
graces:
  definite: 5s
  <<: [*quick, *slow]
  recovery: 5s
notify:
  destinations:
    - name: a
      slack: &bot {token: xoxb-1, channel: &channel A}
    - name: b
      slack: {<<: *bot, channel: &channel B, token_file: token}
    - name: c
      slack:
        !!merge <<: *bot
        token: xoxb-2
    - name: d
      slack: {<<: *bot, channel: *channel}`)
	want := config.Default().Graces
	want.Definite, want.Recovery, want.Stalled, want.Unreadable, want.Approval = 5*time.Second, 5*time.Second, time.Second, 2*time.Second, time.Hour
	if c.Graces != want {
		t.Errorf("got %+v", c.Graces)
	}
	for i, want := range []config.Slack{{Token: "xoxb-1", Channel: "A"}, {Token: secret, Channel: "B"}, {Token: "xoxb-2", Channel: "A"}, {Token: "xoxb-1", Channel: "B"}} {
		if got := *c.Notify.Destinations[i].Slack; !reflect.DeepEqual(got, want) {
			t.Errorf("destination %d is %#v", i, got)
		}
	}
	bomb := "x-0: &a0 {}\n"
	for i := 1; i < 30; i++ {
		bomb += fmt.Sprintf("x-%d: &a%[1]d {<<: [%s]}\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	expectMistakes(t, map[string]string{
		bomb + "graces: *a29":                     "what aliases stand for",
		"graces: &a {<<: *a}":                     "graces.<<: refers to a YAML anchor that is not defined above",
		"graces:\n  <<: 1m":                       "w.yaml:2: graces.<<: must be a section",
		"graces:\n  <<:":                          "w.yaml:2: graces.<<: must be a section",
		"x-a: &a {staled: 1m}\ngraces:\n  <<: *a": "w.yaml:1: graces.staled: unknown key",
		"x-graces: {stalled: 1m}":                 "x-graces: unknown key",
	})
}

func TestDefaultsOfVariables(t *testing.T) {
	for text, want := range map[string]config.Secret{
		"${NS:-a}":                    "shop",
		"${UNSET:-a}":                 "a",
		"${EMPTY:-a:-b c}":            "a:-b c",
		"${UNSET-a}${EMPTY-b}":        "a",
		"a${UNSET:-}${EMPTY}":         "a",
		"${UNSET:-${EMPTY:-${NS}}-1}": "shop-1",
		"${NS:-${UNSET}}":             "shop",
		"$${NS:-a}$NS${":              "${NS:-a}$NS${",
	} {
		if got := mustLoad(t, "api:\n  token: "+text).API.Token; got != want {
			t.Errorf("%s gives %q", text, string(got))
		}
	}
	expectMistakes(t, map[string]string{
		"api: {token: ${NS}}":       "a variable needs quotes",
		"api:\n  hosts: [a, ${NS}]": "a variable needs quotes",
		"store: ${EMPTY:-${UNSET}}": "UNSET is not set",
		"store: " + strings.Repeat("${A:-", 50) + strings.Repeat("}", 50): "nested more than 10 deep",
	})
}
