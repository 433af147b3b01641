package webhook_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify"
	"github.com/watcherd/watcherd/notify/webhook"
)

func send(t *testing.T, o webhook.Options) error {
	t.Helper()
	o.Now = func() time.Time { return time.Unix(1772445600, 0) }
	sender, err := webhook.New(o)
	if err != nil {
		t.Fatal(err)
	}
	return sender.SendTransition(t.Context(), model.Transition{
		ID: "f1-1", Time: o.Now(), Event: model.EventFiring, Finding: model.Finding{ID: "f1", Resource: "k8s://prod"},
	})
}

func TestEventIsSigned(t *testing.T) {
	for secret, key := range map[string]string{"plain text": "plain text", "whsec_AAEC": "\x00\x01\x02", "": ""} {
		server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			want := ""
			if key != "" {
				mac := hmac.New(sha256.New, []byte(key))
				mac.Write([]byte("f1-1.1772445600." + string(body)))
				want = "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))
			}
			for name, value := range map[string]string{
				"webhook-signature": want, "webhook-id": "f1-1", "webhook-timestamp": "1772445600", "content-type": event.ApplicationCloudEventsJSON,
			} {
				if r.Header.Get(name) != value {
					t.Errorf("%s is %q, want %q", name, r.Header.Get(name), value)
				}
			}
			var e event.Event
			var f model.Finding
			if e.UnmarshalJSON(body) != nil || e.DataAs(&f) != nil || e.Type() != "watcherd.finding.firing" || e.Source() != "/watcherd/eu" || f.ID != "f1" {
				t.Errorf("body %s", body)
			}
		}))
		if err := send(t, webhook.Options{URL: server.URL, Secret: secret, Installation: "eu"}); err != nil {
			t.Error(err)
		}
		server.Close()
	}
}

func TestFailuresAreClassifiedAndKeepTheURLSecret(t *testing.T) {
	for status, want := range map[int]notify.Outcome{
		204: notify.Sent, 307: notify.NeedsOperator, 401: notify.NeedsOperator, 403: notify.NeedsOperator, 404: notify.NeedsOperator, 408: notify.Retry,
		400: notify.BadPayload, 413: notify.BadPayload, 422: notify.BadPayload, 429: notify.RetryAfter, 503: notify.Retry, 0: notify.Retry,
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if status == 0 {
				panic(http.ErrAbortHandler)
			}
			if r.URL.Path != "/s3cret" {
				t.Error("a redirect was followed")
			}
			w.Header().Set("Location", "/elsewhere")
			http.Error(w, r.URL.Path, status)
		}))
		if err := send(t, webhook.Options{URL: server.URL + "/s3cret"}); notify.OutcomeOf(err) != want || err != nil && strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%d: %s, %v", status, notify.OutcomeOf(err), err)
		}
		server.Close()
	}
}

func TestPrivateAuthority(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	if err := send(t, webhook.Options{URL: server.URL}); notify.OutcomeOf(err) != notify.NeedsOperator {
		t.Errorf("untrusted: %v", err)
	}
	caFile := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(caFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := send(t, webhook.Options{URL: server.URL, CAFile: caFile}); err != nil {
		t.Errorf("trusted: %v", err)
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	for _, o := range []webhook.Options{{URL: "s3cret"}, {URL: "https://example.com", Secret: "whsec_s3cret!"}, {URL: "https://example.com", CAFile: "webhook.go"}} {
		if _, err := webhook.New(o); err == nil || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%+v: %v", o, err)
		}
	}
}
