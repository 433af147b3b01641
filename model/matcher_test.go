package model_test

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/watcherd/watcherd/model"
)

func TestMatcher(t *testing.T) {
	f := model.Finding{
		Incident: "i1", Detector: "failed-rollout", Severity: model.Critical, Resource: "k8s://prod/shop-eu/deployment/api",
		Cause:  model.Cause{Code: "CrashLoopBackOff"},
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
		"cause=crashloop*":                   true,
		"cause=ErrImagePull":                 false,
		"namespace=[dev-*,shop-*]":           true,
		"namespace=dev-*,sandbox":            false,
		"namespace!=dev-* severity!=info":    true,
		"namespace!=[dev-*,shop-*]":          false,
		"namespace=shop-* namespace!=*-eu":   false,
		"namespace!=dev namespace!=shop-eu":  false,
		"tag.team=[x,a=*]":                   true,
		"tag.TEAM!=x":                        true,
		"tag.TEAM!=a*":                       false,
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
		"prod":                    "key=value",
		"cluster=":                "key=value",
		"namspace=a":              "use incident, detector, severity",
		"cluster=a cluster=b":     "twice",
		"tag.a=1 label.a=2":       "twice",
		"tag.=1":                  "no name",
		"severity=high":           "not critical, warning or info",
		"cluster=\x1b[2J":         "one line",
		"namespace=~b.*":          "regular expression; write *",
		`namespace!~"a|b"`:        "regular expression; write *",
		"namespace=!b":            "key!=value",
		"namespace='b'":           "double quotes",
		`namespace="b`:            "not closed",
		"namespace=[a,b":          "not closed",
		`namespace=""`:            "empty value",
		"namespace!=":             "empty value",
		"namespace=[]":            "empty value",
		"namespace=[a,]":          "empty value",
		"namespace!=a,":           "empty value",
		"namespace=,cluster=a":    "empty value",
		"tag.a=,cluster=a":        "empty value",
		"tag.a=1,env=prod":        `unknown key "env"`,
		"severity!=[info,high]":   "not critical, warning or info",
		"severity!=*":             "rules out every value",
		"cluster=a-* cluster!=a*": "rules out every value",
		"incident!=a":             "one id",
		"cluster=" + strings.Repeat("a,", 100) + "a": "more than 100 values",
	} {
		if _, err := model.ParseMatcher(strings.Fields(words)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v", words, err)
		}
	}
}

func parse(t testing.TB, words ...string) model.Matcher {
	t.Helper()
	m, err := model.ParseMatcher(words)
	if err != nil {
		t.Fatalf("%q: %v", words, err)
	}
	return m
}

func TestWordsAreReadAsTheyAreMeant(t *testing.T) {
	for word, want := range map[string]string{
		`cluster=a,namespace=b`:             `{"cluster":"a","namespace":"b"}`,
		`cluster=a namespace=b`:             `{"cluster":"a","namespace":"b"}`,
		`{cluster = "a", namespace != "b"}`: `{"cluster":"a","namespace":{"not":"b"}}`,
		`cluster==a`:                        `{"cluster":"a"}`,
		`cluster=a, b,namespace!=c,d`:       `{"cluster":["a","b"],"namespace":{"not":["c","d"]}}`,
		`namespace=a-* namespace!=a-test`:   `{"namespace":{"is":"a-*","not":"a-test"}}`,
		`tag.cost centre=Jo Smith`:          `{"tags":{"cost centre":"Jo Smith"}}`,
		`tag.owners=jo,sam`:                 `{"tags":{"owners":"jo,sam"}}`,
		`tag.owner=[jo, "sam, jr"] cause=X`: `{"cause":"X","tags":{"owner":["jo","sam, jr"]}}`,
	} {
		if got, err := json.Marshal(parse(t, word)); err != nil || string(got) != want {
			t.Errorf("%s is read as %s, %v", word, got, err)
		}
	}
}

func TestNegationHidesNothingThatLacksTheKey(t *testing.T) {
	azure := model.Finding{Labels: map[string]string{model.LabelSubscription: "s"}}
	for word, want := range map[string]struct{ hidden, told bool }{
		"namespace!=prod":             {false, true},
		"tag.env!=prod":               {false, true},
		"namespace=* namespace!=prod": {false, false},
		"namespace!=*":                {true, true},
		"tag.env!=*":                  {true, true},
		"subscription!=*":             {false, false},
	} {
		m := parse(t, word)
		if !m.Equal(parse(t, word)) || m.Equal(m.OrMissing()) || m.Equal(model.Matcher{}) {
			t.Errorf("%s is not equal to just itself", word)
		}
		if hidden, told := m.Matches(azure), m.OrMissing().Matches(azure); hidden != want.hidden || told != want.told {
			t.Errorf("%s: matches is %v, and with OrMissing %v", word, hidden, told)
		}
	}
}

func TestStoredMatchersKeepTheirMeaning(t *testing.T) {
	const stored = `{"cluster":"a,b","namespace":"!c","tags":{"bare":"","list":"[x,y]"}}`
	var m model.Matcher
	want := model.Matcher{Cluster: "a,b", Namespace: "!c", Tags: map[string]string{"bare": "", "list": "[x,y]"}}
	if err := json.Unmarshal([]byte(stored), &m); err != nil || !reflect.DeepEqual(m, want) {
		t.Fatalf("got %#v, %v", m, err)
	}
	f := model.Finding{Labels: map[string]string{"cluster": "a,b", "namespace": "!c"}, Tags: want.Tags}
	if again, _ := json.Marshal(m); string(again) != stored || !m.Matches(f) {
		t.Errorf("it is stored again as %s, and matches is %v", again, m.Matches(f))
	}
}

func TestJSONThatWouldWidenAMatchIsRefused(t *testing.T) {
	for _, member := range []string{
		`"namespace":""`, `"namespace":" "`, `"namespace":null`, `"namespace":[]`, `"namespace":[""]`, `"namespace":["a",null]`,
		`"namespace":{}`, `"namespace":{"not":""}`, `"namespace":{"is":"a","not":[]}`, `"namespace":{"is":null,"not":"a"}`,
		`"namespace":{"nor":"a"}`, `"namespace":1`, `"namspace":"a"`, `"cluster":"*"`,
		`"tags":{}`, `"tags":null`, `"tags":{"a":""}`, `"tags":{"a":null}`, `"tags":{"":"a"}`, `"tags":["a"]`,
	} {
		var m model.Matcher
		if json.Unmarshal([]byte(`{"cluster":"prod",`+member+`}`), &m) == nil && m.Validate() == nil {
			t.Errorf("%s is taken as %s", member, m)
		}
	}
}

func TestAnyMatcherSurvivesWordsAndJSON(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func() string {
		pieces := []string{"a", "B", "é", "*", " ", ",", "=", "!", "~", `"`, "'", `\`, "[", "]", "{", "}", "cluster="}
		var text string
		for range 1 + random.IntN(4) {
			text += pieces[random.IntN(len(pieces))]
		}
		return text
	}
	texts := func() (texts []string) {
		for range random.IntN(3) {
			texts = append(texts, text())
		}
		return texts
	}
	tried := 0
	for range 600 {
		m, err := model.NewMatcher(
			model.Criterion{Key: "tag." + text(), Is: texts(), Not: texts()},
			model.Criterion{Key: "namespace", Is: texts(), Not: texts()})
		if err != nil || m.Validate() != nil {
			continue
		}
		tried++
		var decoded model.Matcher
		data, _ := json.Marshal(m)
		if err := json.Unmarshal(data, &decoded); err != nil {
			t.Fatalf("%s: %v", data, err)
		}
		for _, again := range []model.Matcher{decoded, parse(t, m.Words()...), parse(t, m.String())} {
			if !reflect.DeepEqual(again, m) {
				t.Fatalf("%s is read back as %s", m, again)
			}
		}
	}
	if tried < 200 {
		t.Errorf("only %d matchers were valid", tried)
	}
}

func BenchmarkMatcher(b *testing.B) {
	m := parse(b, "cluster=prod namespace=[dev-*,shop-*] severity!=info cause=CrashLoopBackOff tag.team=payments")
	f := model.Finding{
		Severity: model.Critical, Cause: model.Cause{Code: "CrashLoopBackOff"},
		Labels: map[string]string{"cluster": "prod", "namespace": "shop-eu"}, Tags: map[string]string{"app": "api", "team": "payments"},
	}
	b.ReportAllocs()
	for b.Loop() {
		if !m.Matches(f) {
			b.Fatal("no match")
		}
	}
}
