package atlas_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/watcherd/watcherd/sources/atlas"
	"github.com/watcherd/watcherd/sources/internal/poll/polltest"
	"github.com/watcherd/watcherd/test/atlasstub"
)

const (
	scope   = "atlas://" + atlasstub.Project
	azureID = "/subscriptions/s/resourceGroups/Data/providers/Microsoft.Network/privateEndpoints/PE-Billing"
)

func account() atlas.Options {
	return atlas.Options{ClientID: atlasstub.ClientID, ClientSecret: atlasstub.ClientSecret}
}

func start(t *testing.T, options atlas.Options) (*atlasstub.Server, *polltest.Sink) {
	t.Helper()
	stub := atlasstub.Start(t)
	stub.Put(atlasstub.Endpoint{Provider: "AWS", ID: "vpce-1", Status: "AVAILABLE"})
	options.Project, options.BaseURL, options.Interval = atlasstub.Project, stub.URL, time.Millisecond
	source, err := atlas.New(options)
	if err != nil {
		t.Fatal(err)
	}
	if source.Scope() != scope {
		t.Errorf("scope is %s", source.Scope())
	}
	return stub, polltest.Start(t, source.Run)
}

func TestFollowsEndpointsInEveryCloud(t *testing.T) {
	for name, options := range map[string]atlas.Options{
		"service account": account(),
		"API key":         {PublicKey: atlasstub.PublicKey, PrivateKey: atlasstub.PrivateKey},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			stub, sink := start(t, options)
			azure := atlasstub.Endpoint{Provider: "AZURE", ID: azureID, Status: "INITIATING"}
			stub.Put(azure)
			stub.Put(atlasstub.Endpoint{Provider: "GCP", ID: "search", Status: "AVAILABLE"})
			o := sink.Next()
			var got []string
			for _, r := range o.Resources {
				got = append(got, strings.TrimPrefix(r.ID, scope)+" "+r.Endpoint.State)
			}
			if want := []string{"/pe-billing INITIATING", "/search AVAILABLE", "/vpce-1 AVAILABLE"}; !o.Synced || !slices.Equal(got, want) {
				t.Fatalf("got %v in %+v, want %v", got, o, want)
			}
			if stub.SignIns() > 1 {
				t.Errorf("signed in %d times in one round", stub.SignIns())
			}

			stub.ExpireSessions()
			azure.Status, azure.Error = "FAILED", "Nobody asked to connect."
			stub.Put(azure)
			if o = sink.Next(); len(o.Resources) != 1 || !strings.Contains(o.Resources[0].Endpoint.Problem.Message, azure.Error) {
				t.Fatalf("after the failure: %+v", o)
			}
			stub.Delete(azure)
			if o = sink.Next(); !slices.Equal(o.Gone, []string{scope + "/pe-billing"}) {
				t.Fatalf("after the deletion: %+v", o)
			}
		})
	}
}

func TestAFailedReadIsUnreadableAndNothingIsGone(t *testing.T) {
	for _, failure := range []atlasstub.Failure{
		{Status: http.StatusForbidden, Code: "IP_ADDRESS_NOT_ON_ACCESS_LIST"},
		{Status: http.StatusNotFound, Code: "PRIVATE_ENDPOINT_NOT_FOUND", Path: "/endpoint/"},
		{Status: http.StatusTooManyRequests, Code: "RATE_LIMITED_TOKEN_BUCKET", RetryAfter: "0"},
		{Status: http.StatusInternalServerError, Code: "UNEXPECTED_ERROR", Path: "/GCP/"},
	} {
		t.Run(failure.Code, func(t *testing.T) {
			t.Parallel()
			stub, sink := start(t, account())
			sink.Next()
			stub.Fail(failure)
			if o := sink.Next(); !strings.Contains(o.Unreadable, failure.Code) || o.Synced || len(o.Gone) > 0 {
				t.Fatalf("during the failure: %+v", o)
			}
			stub.Recover()
			if o := sink.Next(); !o.Synced || o.Unreadable != "" || len(o.Gone) > 0 {
				t.Fatalf("after it: %+v", o)
			}
		})
	}
}

func TestWaitsAsLongAsAtlasAsks(t *testing.T) {
	t.Parallel()
	stub, sink := start(t, account())
	stub.Fail(atlasstub.Failure{Status: http.StatusTooManyRequests, Code: "RATE_LIMITED", RetryAfter: "2", Times: 1})
	began := time.Now()
	if o := sink.Next(); !o.Synced || time.Since(began) < 2*time.Second {
		t.Errorf("after %v: %+v", time.Since(began), o)
	}
}

func TestRefusedCredentialsAreNotRepeated(t *testing.T) {
	for _, options := range []atlas.Options{
		{ClientID: atlasstub.ClientID, ClientSecret: "mistyped"},
		{PublicKey: atlasstub.PublicKey, PrivateKey: "mistyped"},
	} {
		_, sink := start(t, options)
		if o := sink.Next(); !strings.Contains(o.Unreadable, "401") || strings.Contains(o.Unreadable, "mistyped") {
			t.Errorf("got %+v", o)
		}
	}
}

func TestBadOptions(t *testing.T) {
	const project = atlasstub.Project
	for _, c := range []struct {
		options atlas.Options
		want    string
	}{
		{atlas.Options{Project: "shop", ClientID: "a", ClientSecret: "b"}, "24 hexadecimal"},
		{atlas.Options{Project: project}, "either"},
		{atlas.Options{Project: project, ClientID: "a"}, "either"},
		{atlas.Options{Project: project, ClientID: "a", ClientSecret: "b", PublicKey: "c", PrivateKey: "d"}, "either"},
		{atlas.Options{Project: project, ClientID: "a", ClientSecret: "b", BaseURL: "ftp://127.0.0.1"}, "https://"},
	} {
		if _, err := atlas.New(c.options); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v, want %q", c.options, err, c.want)
		}
	}
}
