package e2e

import (
	"errors"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/store"
	"github.com/watcherd/watcherd/test/binary"
	"github.com/watcherd/watcherd/test/pgtest"
)

const silenceForAll = `{"matchers": {"resource": "*"}, "author": "on-call", "reason": "moving house", "duration": "1h"}`

func TestABackupOfARunningDaemonStartsAnother(t *testing.T) {
	program, copied := binary.Build(t), filepath.Join(t.TempDir(), "copy.db")
	d := binary.Run(t, program, "store: live.db")
	d.Request(http.MethodPost, "/api/v1/silences", silenceForAll)
	backup := exec.CommandContext(t.Context(), program, "backup", copied, "--config", "watcherd.yaml")
	backup.Dir = d.Dir
	if out, err := backup.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	restored := binary.Run(t, program, "store: "+copied)
	if _, body := restored.Request(http.MethodGet, "/api/v1/silences", ""); !strings.Contains(body, "moving house") {
		t.Errorf("the copy's silences: %s", body)
	}
}

func TestOneInstallationServesAnothersFindings(t *testing.T) {
	url := pgtest.Start(t).Database(t)
	east := binary.Run(t, binary.Build(t), "installation: east\nstore: "+url)
	west, err := store.Open(t.Context(), store.Options{Path: url, Installation: "west"})
	if err != nil {
		t.Fatal(err)
	}
	defer west.Close()
	f := model.Finding{
		ID: "f1", Incident: "i1", Detector: "failed-rollout", Resource: "k8s://west/shop/deployment/cart",
		State: model.Firing, Severity: model.Warning, Summary: "cart does not run", Since: time.Now(), FiredAt: time.Now(),
	}
	incident := model.Incident{ID: f.Incident, Root: f.ID, Severity: f.Severity, OpenedAt: f.Since}
	committed := west.Commit(t.Context(), model.Batch{Findings: []model.Finding{f}, Incidents: []model.Incident{incident}})

	for path, want := range map[string]string{
		"/api/v1/findings":                   `"installation":"west"`,
		"/api/v1/findings?installation=east": `"items":[]`,
		"/api/v1/findings?installation=wets": "there are east, west",
		"/api/v1/incidents":                  `"installation":"west"`,
		"/?installation=west":                "<span>west</span>",
		"/findings/f1":                       "?installation=west",
	} {
		if _, body := east.Request(http.MethodGet, path, ""); !strings.Contains(body, want) {
			t.Errorf("%s lacks %s:\n%s", path, want, body)
		}
	}
	east.Request(http.MethodPost, "/api/v1/findings/f1/acknowledgement", `{"by": "on-call"}`)
	east.Request(http.MethodPost, "/api/v1/silences", silenceForAll)
	alert, err := west.Alert(t.Context(), f.Incident)
	if err := errors.Join(committed, err); err != nil || alert.Acknowledgement == nil || alert.Silence == nil {
		t.Errorf("west sees %+v, %v", alert, err)
	}
	if strings.Contains(east.Log(), pgtest.Password) {
		t.Error("the log holds the password")
	}
}
