package web_test

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/watcherd/watcherd/internal/access"
	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/test/apitest"
)

// inNamespace is a fault of its own in a namespace of that name.
func inNamespace(name string, age time.Duration) model.Finding {
	f := apitest.Firing(name, age)
	f.Resource, f.Labels = "k8s://prod/"+name+"/deployment/api", map[string]string{model.LabelCluster: "prod", model.LabelNamespace: name}
	f.Summary = "Deployment " + name + "/api still serves 1.4"
	return f
}

func (b browser) counts(selector string, want int) {
	b.t.Helper()
	b.until("document.querySelectorAll(" + strconv.Quote(selector) + ").length === " + strconv.Itoa(want))
}

func findingOneOf300OnAPhone(t *testing.T, b browser) {
	site, root := serve(t, access.Guard{}), apitest.Firing("root", 2*time.Hour)
	all := []model.Finding{root}
	for i := range 300 {
		symptom := inNamespace(fmt.Sprintf("joined-%03d", i), time.Hour)
		symptom.Incident, symptom.CausedBy = root.Incident, root.ID
		all = append(all, symptom, inNamespace(fmt.Sprintf("team-%03d", i), time.Hour))
	}
	all[len(all)-1].Change.TriggeredBy = "release-train"
	site.Commit(all...)
	b.look("light", phone)
	defer b.look("light", desktop)

	b.open(site.URL)
	b.sees("h1", "301 open faults")
	b.until(`document.documentElement.scrollWidth <= innerWidth`)
	b.fill("[name=q]", "joined-277")
	b.counts("#faults > li", 1)
	b.submit(".symptoms > ul > #finding-joined-277 a")
	b.sees("h1", "joined-277")

	for query, want := range map[string]string{
		"namespace=team-250": "team-250", "resource=k8s://prod/team-012/": "team-012", "q=serves+team-007": "team-007", "q=release-train": "team-299",
	} {
		b.open(site.URL + "/?" + query)
		b.counts("#faults > li", 1)
		b.sees("#faults .row-title", want)
	}
	b.open(site.URL + "/?namespace=deployment")
	b.sees("#nothing", "No open fault matches")
}

func resolvedInOrderOfResolution(t *testing.T, b browser) {
	site := serve(t, access.Guard{})
	var all []model.Finding
	for i := range 150 {
		f := inNamespace(fmt.Sprint("new-", i), time.Hour)
		f.State, f.ResolvedAt = model.Resolved, f.FiredAt.Add(time.Duration(i)*time.Second)
		all = append(all, f)
	}
	old := inNamespace("old", 48*time.Hour)
	old.State, old.ResolvedAt = model.Resolved, time.Now()
	site.Commit(append(all, old)...)
	b.open(site.URL + "/?state=resolved")
	b.sees("#faults > :first-child", "old/api")
	b.submit(".more .button")
	b.counts("#faults > li", 51)
	b.sees("#faults > :last-child", "new-0/api")
}

func filtersStay(t *testing.T, b browser) {
	site := serve(t, access.Guard{})
	site.Commit(inNamespace("shop", time.Hour), inNamespace("bank", time.Hour))
	b.open(site.URL + "/?q=shop")
	b.submit(".row-title")
	b.submit(".back")
	b.until(`location.search === "?q=shop"`)
	b.submit(".tally li:nth-child(2) a")
	b.until(`location.search === "?q=shop&severity=warning"`)

	// The click comes before the typing has taken effect.
	b.open(site.URL)
	b.until(`(() => {
		const input = document.querySelector("[name=q]");
		if (!input || location.search) return true;
		input.value = "bank";
		input.dispatchEvent(new Event("input", {bubbles: true}));
		document.querySelector("#states a:last-child").click();
		return true;
	})()`)
	b.until(`location.search === "?q=bank&state=resolved" && document.readyState === "complete"`)
	b.until(`(history.back(), true)`)
	b.until(`location.search === "?q=bank" && document.querySelectorAll("#faults > li").length === 1`)
}

func mistypedAddresses(t *testing.T, b browser) {
	site := serve(t, access.Guard{})
	b.open(site.URL + "/foo")
	b.sees("h1", "That is not here")
	b.open(site.URL + "/silences/")
	b.sees("h1", "Silences")
}

func rolloutsAndWhyInTheDemo(b browser, address string) {
	b.t.Helper()
	b.open(address + "/rollouts")
	b.sees("#rollouts", "search:5.2.1")
	b.sees("#summary", "Time to restore")
	b.until(`document.querySelectorAll("#lanes .block.resolved").length > 0 && document.querySelectorAll("#lanes .incident").length > 1`)
	b.inspect("rollouts")
	b.fill("[name=namespace]", "kube-system")
	b.counts("#rollouts > li", 1)
	b.submit("#rollouts .row-title")
	b.sees("h1", "coredns")
	b.sees(".back", "Rollouts")

	b.submit("nav a[href='/why']")
	b.fill("[name=resource]", "shop/search")
	b.submit("main button")
	b.submit("#unknown a[href*='deployment']")
	b.sees("#why", "Healthy")
	b.inspect("why")
}
