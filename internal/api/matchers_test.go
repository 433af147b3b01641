package api_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/watcherd/watcherd/internal/api"
)

func silenceWith(matchers string) string {
	return `{"author":"on-call","reason":"r","duration":"1h","matchers":` + matchers + `}`
}

func TestASilenceKeepsItsListsAndSaysIfItMatchesNothing(t *testing.T) {
	type silence struct {
		Matchers json.RawMessage
		Warning  string
	}
	for matchers, matches := range map[string]bool{
		`{"severity":{"not":"critical"},"namespace":["dev-*","shop"],"cause":"CrashLoopBackOff"}`: true,
		`{"namespace":{"is":"sh*","not":["shop","shed"]}}`:                                        false,
		`{"tags":{"team":{"not":"payments"}}}`:                                                    false,
	} {
		site := busySite(t)
		added := decode[silence](t, site.Do("POST", "/api/v1/silences", silenceWith(matchers)), 201)
		listed := decode[api.List[silence]](t, site.Do("GET", "/api/v1/silences", ""), 200).Items[0]
		silenced := decode[api.FindingReport](t, site.Do("GET", "/api/v1/findings/api", ""), 200).Silence != nil
		if string(listed.Matchers) != matchers || silenced != matches || (added.Warning == "") != matches {
			t.Errorf("%s is listed as %s, silenced is %v, and the warning %q", matchers, listed.Matchers, silenced, added.Warning)
		}
	}
}

func TestASilenceThatIsNotWhatWasMeantIsRefused(t *testing.T) {
	site := busySite(t)
	for member, want := range map[string]string{
		`"namespace":""`:                   "empty value",
		`"namespace":null`:                 "empty value",
		`"namespace":{"not":["a",""]}`:     "empty value",
		`"tags":{"team":""}`:               "empty value",
		`"tags":{}`:                        "empty value",
		`"namespace":"a,b"`:                "a list for several",
		`"namespace":{"not":"prod.*"}`:     "* for any text",
		`"resource":"!k8s://prod/*"`:       "to negate",
		`"detector":["blind-spot","nope"]`: "no detector",
	} {
		got := site.Do("POST", "/api/v1/silences", silenceWith(`{"cluster":"prod",`+member+`}`))
		if got.Code != 422 || !strings.Contains(got.Body.String(), want) {
			t.Errorf("%s: %d %s", member, got.Code, got.Body)
		}
	}
}
