package web_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"github.com/watcherd/watcherd/internal/access"
	"github.com/watcherd/watcherd/internal/api"
	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify/slack"
	"github.com/watcherd/watcherd/test/apitest"
	"github.com/watcherd/watcherd/test/slackstub"
)

// slowDoubleClick gives the page that the first click loads time to appear under the second.
func (b browser) slowDoubleClick(selector string) {
	b.t.Helper()
	at, err := chromedp.Run(b.ctx, chromedp.Evaluate[[]float64](fmt.Sprintf(
		`(({x, y}) => [x + 5, y + 5])(document.querySelector(%q).getBoundingClientRect())`, selector)))
	click := func(count int64) {
		for _, kind := range []input.DispatchMouseEventType{"mousePressed", "mouseReleased"} {
			if err == nil {
				_, err = chromedp.Call(b.ctx, input.DispatchMouseEvent, input.DispatchMouseEventParams{Type: kind, X: at[0], Y: at[1], Button: "left", ClickCount: count})
			}
		}
	}
	b.until(`window.leaving = true`)
	click(1)
	b.until(`!window.leaving && document.readyState === "complete"`)
	b.until(`(addEventListener("submit", () => document.title = "sent"), true)`)
	if click(2); err != nil {
		b.t.Fatal(err)
	}
	b.until(`document.title !== "sent"`)
}

func silences(t *testing.T, site *apitest.Site) []model.Silence {
	t.Helper()
	all, err := site.Store.Silences(t.Context(), time.Now())
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func doubleClicks(t *testing.T, b browser) {
	site := serve(t, access.Guard{})
	for _, reason := range []string{strings.Repeat("障", 400), "second"} {
		b.open(site.URL + "/silences")
		b.fill("[name=matchers]", "namespace=shop")
		b.do(chromedp.SetValue(chromedp.CSS("[name=reason]"), reason), chromedp.SetValue(chromedp.CSS("[name=author]"), "on-call"))
		b.until(`await fetch("/silences", {method: "POST", body: new URLSearchParams(new FormData(document.getElementById("new-silence")))})`)
		b.submit("#new-silence button")
	}
	if n := len(silences(t, site)); n != 2 {
		t.Fatalf("two forms, each sent twice, added %d silences", n)
	}
	b.open(site.URL + "/silences")
	b.slowDoubleClick("#current button")
	if b.counts("#current > li", 1); len(silences(t, site)) != 1 {
		t.Error("a double click ended both silences")
	}
}

func silencesSayWhatTheyCover(t *testing.T, b browser) {
	site, root := serve(t, access.Guard{}), apitest.Firing("root", time.Hour)
	pending := root
	pending.State, pending.Incident, pending.FiredAt = model.Pending, "", time.Time{}
	site.Commit(pending)
	b.open(site.URL + "/findings/root")
	b.click("#silence summary")

	all := []model.Finding{root}
	for i := range 1200 {
		symptom := apitest.Firing(fmt.Sprint("symptom-", i), time.Minute)
		symptom.Incident, symptom.CausedBy = root.Incident, root.ID
		all = append(all, symptom)
	}
	site.Commit(all...)
	b.until(`document.getElementById("scope-incident").text === "This incident: 1201 findings"`)
	b.until(`document.querySelector("[name=scope]").selectedOptions[0].text === "Only this resource: 1 finding"`)
	b.fill("[name=reason]", "Known")
	b.do(chromedp.SetValue(chromedp.CSS("#silence [name=author]"), "on-call"))
	b.submit("#silence button")
	b.sees("#headline", "The others still alert")

	// The root is the oldest finding, and so not among the newest thousand.
	b.open(site.URL + "/silences")
	b.sees("#current", "matches 1 firing finding")
}

func aRefusedFormOnAPhone(t *testing.T, b browser) {
	site := serve(t, access.Guard{})
	for i := range 20 {
		silence, err := site.Store.AddSilence(t.Context(), model.Silence{Matchers: model.Matcher{Namespace: "x"}, Author: "a", Reason: "r", Expires: time.Now().Add(time.Hour)})
		if err == nil && i < 10 {
			err = site.Store.ExpireSilence(t.Context(), silence.ID)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	b.look("light", phone)
	defer b.look("light", desktop)
	const inView = `(({top, bottom}) => top >= 0 && bottom <= innerHeight)(document.querySelector(%q).getBoundingClientRect())`
	for matchers, want := range map[string]string{"namespace=~b.*": "regular expression", "incident=garbage": "no incident garbage"} {
		b.open(site.URL + "/silences")
		b.until(`document.getElementById("new-silence").offsetTop < document.getElementById("expired").offsetTop`)
		b.fill("[name=matchers]", matchers)
		b.fill("[name=reason]", "Upgrade")
		b.do(chromedp.SetValue(chromedp.CSS("[name=author]"), "on-call"))
		b.submit("#new-silence button")
		b.sees(".problem", want)
		b.until(fmt.Sprintf(inView, ".problem") + " && " + fmt.Sprintf(inView, "[name=matchers]"))
	}
}

func aFindingWhoseSourceIsDown(t *testing.T, b browser) {
	site, finding := serve(t, access.Guard{}), apitest.Firing("api", time.Hour)
	outage := apitest.Firing("outage", 5*time.Hour)
	outage.Detector, outage.Resource, finding.Change = "blind-spot", "k8s://prod", nil
	site.Commit(finding, outage)
	site.SetHealth(api.Health{Sources: []api.SourceHealth{{Scope: "k8s://prod", State: api.Failing, Since: time.Now(), Error: "refused"}}})
	b.open(site.URL + "/findings/api")
	b.sees("#headline", "cannot read k8s://prod")
	b.sees("#timeline li:last-child", "Not known")
	b.sees("#author", "Unknown")
	b.open(site.URL + "/health")
	b.sees("#sources", "unreadable for 5 h")
}

func followingSlacksLinkThroughAProxy(t *testing.T, b browser) {
	site, finding := serve(t, access.Guard{Token: "full-token"}), apitest.Firing("api", time.Hour)
	finding.Undo, finding.Logs, finding.Change.Diff = "helm -n shop rollback api 7", []string{"panic: <b>no database"}, &model.Diff{{Field: "api.image", From: "api:1.4", To: "api:1.5"}}
	site.Commit(finding)
	behind, _ := url.Parse(site.URL)
	proxy := httptest.NewTLSServer(httputil.NewSingleHostReverseProxy(behind))
	defer proxy.Close()
	defer b.open("about:blank")

	workspace := slackstub.Start(t)
	sender, err := slack.New(slack.Options{Token: slackstub.Token, Channel: slackstub.Channel, APIURL: workspace.APIURL(), ExternalURL: proxy.URL})
	if err != nil {
		t.Fatal(err)
	}
	alert, _ := site.Store.Alert(t.Context(), finding.Incident)
	if _, err := sender.SendAlert(t.Context(), alert, nil); err != nil {
		t.Fatal(err)
	}
	// It has another scheme than the proxy, which makes it another site.
	chat := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!doctype html><main><a href=%q>Details</a></main>`, workspace.Posts()[0].Links[0])
	}))
	defer chat.Close()

	b.open(chat.URL)
	b.submit("a")
	b.fill("[name=token]", "full-token")
	b.submit("button")
	b.sees("h1", "shop/api still serves")
	b.sees("#connection", "Live")
	b.open(chat.URL)
	b.submit("a")
	b.sees("#undo", finding.Undo)
	b.sees("#logs", finding.Logs[0])
	b.sees("#diff", "api:1.4 → api:1.5")
	b.inspect("enough-to-act-on")

	if _, err := chromedp.Call(b.ctx, network.ClearBrowserCookies, struct{}{}); err != nil {
		t.Fatal(err)
	}
	acknowledge := func() {
		b.do(chromedp.SetValue(chromedp.CSS("#acknowledge input"), "on-call"))
		b.submit("#acknowledge button")
	}
	acknowledge()
	b.sees(".problem", "nothing was changed")
	b.fill("[name=token]", "full-token")
	b.submit("button")
	acknowledge()
	b.sees("#headline", "Acknowledged by on-call")
}
