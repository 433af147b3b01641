package store_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/watcherd/watcherd/model"
)

func TestFilters(t *testing.T) {
	s := open(t, options(t))
	a, b, c := resolve(finding("a", 1), 9), finding("b", 2), finding("c", 3)
	a.Summary, a.Change = `disk at 100% on C:\ for pool_1`, &model.Attribution{Actor: "Deployer@example.com"}
	b.Severity, b.Detector, b.Resource = model.Critical, "empty-backend-pool", "/subscriptions/s/pool-1"
	c.Cause = model.Cause{Code: "Quota", Message: "\x00 ÉCHEC: it's full"}
	save(t, s, a, b, c)
	for _, test := range []struct {
		query model.Query
		want  string
	}{
		{model.Query{}, "c b a"},
		{model.Query{States: []model.State{model.Firing}}, "c b"},
		{model.Query{States: []model.State{model.Firing}, Detector: "failed-rollout"}, "c"},
		{model.Query{Severity: model.Critical}, "b"},
		{model.Query{States: []model.State{model.Firing}, Severity: model.Warning, Resource: "k8s://"}, "c"},
		{model.Query{States: []model.State{model.Firing}, Actor: "deployer@example.com"}, ""},
		{model.Query{Severity: "dire"}, ""},
		{model.Query{Resource: "k8s://prod/"}, "c a"},
		{model.Query{Resource: "/Subscriptions/S/pool-1"}, "b"},
		{model.Query{Resource: "k8s://%"}, ""},
		{model.Query{Actor: "deployer@example.com"}, "a"},
		{model.Query{Since: at(2)}, "c b"},
		{model.Query{Text: "%"}, "a"},
		{model.Query{Text: "pool_1"}, "a"},
		{model.Query{Text: `\`}, "a"},
		{model.Query{Text: "échec: it's"}, "c"},
		{model.Query{Text: "\x00\xff' OR 1=1"}, ""},
		{model.Query{Text: strings.Repeat("%", 100000)}, ""},
	} {
		got, _ := list(t, s, test.query)
		same(t, fmt.Sprintf("%.200s", fmt.Sprint(test.query)), got, strings.Fields(test.want))
	}
}

// A prefix that very many findings have is read by another index than one that few have.
func TestABroadPrefixPagesLikeANarrowOne(t *testing.T) {
	s := open(t, options(t))
	other := finding("other", 3)
	other.Resource = "k8s://staging/shop/deployment/api"
	all := model.Batch{Findings: []model.Finding{finding("a", 2), other, finding("b", 4), finding("c", 5)}}
	for i := range 10000 {
		all.Findings = append(all.Findings, finding(fmt.Sprint("old-", i), 1))
	}
	must(t, s.Commit(t.Context(), all))
	query := model.Query{Resource: "k8s://prod/", Since: at(2), Limit: 2}
	first, cursor := list(t, s, query)
	query.Cursor = cursor
	rest, end := list(t, s, query)
	same(t, "pages", append(first, rest...), strings.Fields("c b a"))
	same(t, "last cursor", end, "")
}

func TestCursorIsStableWhileFindingsChange(t *testing.T) {
	s := open(t, options(t))
	save(t, s, finding("a", 1), finding("b", 2), finding("c", 2), finding("d", 2), finding("e", 3), finding("f", 4))
	seen, cursor := list(t, s, model.Query{Limit: 3})
	save(t, s, finding("new", 9), resolve(finding("f", 0), 9), finding("a", 9))
	rest, end := list(t, s, model.Query{Limit: 3, Cursor: cursor})
	same(t, "pages", append(seen, rest...), strings.Fields("f e d c b a"))
	same(t, "last cursor", end, "")
	for _, bad := range []string{"!", "abcd", cursor[:len(cursor)-2]} {
		if _, err := s.Findings(t.Context(), model.Query{Cursor: bad}); !errors.Is(err, model.ErrBadCursor) {
			t.Errorf("cursor %q: %v", bad, err)
		}
	}
}

func TestFindingHasHistoryAndEffects(t *testing.T) {
	s := open(t, options(t))
	fired, ended, symptom := batch(finding("a", 1)), batch(resolve(finding("a", 1), 5)), finding("b", 2)
	symptom.CausedBy = "a"
	must(t, s.Commit(t.Context(), fired))
	must(t, s.Commit(t.Context(), ended))
	save(t, s, symptom, finding("c", 3))
	got, err := s.Finding(t.Context(), "a")
	must(t, err)
	same(t, "detail", got, model.FindingDetail{
		Finding: ended.Findings[0], History: append(fired.Transitions, ended.Transitions...), Causes: []model.Finding{symptom},
	})
	if _, err := s.Finding(t.Context(), "z"); !errors.Is(err, model.ErrNotFound) {
		t.Errorf("an unknown finding: %v", err)
	}
}
