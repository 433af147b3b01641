//go:build unix

package promises

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/test/binary"
	"github.com/watcherd/watcherd/test/slackstub"
)

func TestAReloadKeepsTheOldConfigurationUnlessTheNewOneWorks(t *testing.T) {
	e := newEstate(t)
	d := e.run("")
	e.reject("lasting")
	e.published(model.EventFiring, idOf("lasting"))
	reload := func(config, logs string) (logged int) {
		logged = len(d.Log())
		d.Configure(config)
		d.Signal(syscall.SIGHUP)
		d.Wait(logs, func() bool { return strings.Contains(d.Log()[logged:], logs) })
		return logged
	}

	reload(e.config("retension: 1d", ""), `watcherd.yaml:1: retension: unknown key`)
	reload("", "it would leave watcherd with no source")
	e.reject("after-a-typo")
	e.published(model.EventFiring, idOf("after-a-typo"))

	d.WaitReady(reload(e.config("store: absent/folder/watcherd.db", ""), "going back to the old one"))
	e.reject("after-a-failed-start")
	e.published(model.EventFiring, idOf("after-a-failed-start"))

	d.WaitReady(reload(e.config(`watch: {exclude: [{resource: "*/after-*"}]}`, ""), "reloading"))
	e.published(model.EventResolved, idOf("after-a-typo"))
	waitUntilAllIsSent(d)
	e.expectOnce("lasting", 0)
	if threads := e.threads("lasting"); len(threads) != 1 {
		t.Errorf("the lasting fault has %d threads", len(threads))
	}
	d.Stop()
}

func TestARotatedSecretIsPickedUpAndTheHeartbeatStopsWhileNobodyCanBeTold(t *testing.T) {
	e := newEstate(t)
	var beats atomic.Int64
	deadMan := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { beats.Add(1) }))
	t.Cleanup(deadMan.Close)
	const revoked = "xoxb-revoked"
	token := filepath.Join(t.TempDir(), "token")
	rotate := func(value string) {
		if err := os.WriteFile(token, []byte(value+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	rotate(revoked)
	config := e.config(fmt.Sprintf("heartbeat: {url: %s/beat-key, interval: 50ms}", deadMan.URL), "")
	config = strings.Replace(config, "token: "+slackstub.Token, fmt.Sprintf("token_file: %q", token), 1)
	d := binary.Run(t, e.program, regexp.MustCompile(`  nats: .*\n`).ReplaceAllString(config, ""))
	d.Wait("a heartbeat", func() bool { return beats.Load() > 0 })

	e.reject("unheard")
	d.Wait("Slack to refuse", func() bool { return len(d.Findings("detector=blind-spot")) == 1 })
	before := beats.Load()
	waitForBlindSpot(d, "destination://slack", "invalid_auth")
	// One beat may have been on its way.
	if after := beats.Load(); after > before+1 {
		t.Errorf("%d heartbeats were sent while the only destination was refusing", after-before)
	}

	logged := len(d.Log())
	rotate(slackstub.Token)
	e.slack.WaitPost("unheard")
	d.WaitReady(logged)
	waitForSight(d)
	before = beats.Load()
	d.Wait("the heartbeat to come back", func() bool { return beats.Load() > before })

	_, metrics := d.Request(http.MethodGet, "/metrics", "")
	_, health := d.Request(http.MethodGet, "/api/v1/health", "")
	for _, secret := range []string{revoked, slackstub.Token, "beat-key"} {
		if strings.Contains(fmt.Sprint(d.Log(), d.Told(), metrics, health), secret) {
			t.Errorf("%s has leaked", secret)
		}
	}
}

func TestTheOpsAddressServesOnlyProbesAndMetrics(t *testing.T) {
	e := newEstate(t)
	d := e.run("ops_listen: 127.0.0.1:0")
	d.URL = "http://" + regexp.MustCompile(`ops_listen=(\S+)`).FindStringSubmatch(d.Log())[1]
	for path, want := range map[string]int{"/healthz": 200, "/readyz": 200, "/metrics": 200, "/api/v1/findings": 404, "/": 404} {
		if status, _ := d.Request(http.MethodGet, path, ""); status != want {
			t.Errorf("%s is %d, want %d", path, status, want)
		}
	}
}
