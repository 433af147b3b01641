package eventhub_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"

	"github.com/watcherd/watcherd/sources/azure/eventhub"
	"github.com/watcherd/watcherd/test/hubstub"
)

func TestARestartReadsEveryPartitionAtOnceAndRepeatsNothing(t *testing.T) {
	f := newFixture(t, 32)
	f.options.ProbeInterval = 0
	var want []string
	for round := range 2 {
		for partition := range 32 {
			want = append(want, fmt.Sprint(round, "-", partition))
			f.send(partition, want[len(want)-1])
		}
		began := time.Now()
		f.start()
		f.wantRecords(want...)
		if took := time.Since(began); took > 7*time.Second {
			t.Errorf("took %s, as long as a second round of claims", took)
		}
		f.wantHealth("synced")
		f.stop()
	}
	f.until("readers to leave", func() bool { return f.hub.Readers() == 0 })
	f.wantRejects()
}

func TestAFirstStartReadsOneHourBack(t *testing.T) {
	f := newFixture(t, 2)
	f.hub.SendAt(0, time.Now().Add(-2*time.Hour), []byte(record("old")))
	f.hub.SendAt(0, time.Now().Add(-50*time.Minute), []byte(record("recent")))
	f.hub.SendAt(1, time.Now().Add(-2*time.Hour), []byte(record("old too")))
	f.start()
	f.wantHealth("synced")
	f.send(1, "new")
	f.wantRecords("recent", "new")
	f.wantRejects()
}

func TestAQuietPartitionLosesNothingOverALongStop(t *testing.T) {
	f := newFixture(t, 1)
	f.start()
	f.wantHealth("synced")
	f.stop()
	f.send(0, "during the stop")
	f.options.Now = func() time.Time { return time.Now().Add(5 * time.Hour) }
	f.start()
	f.wantRecords("during the stop")
}

func TestTheCheckpointWaitsForTheHandler(t *testing.T) {
	f := newFixture(t, 1)
	f.gate = make(chan struct{})
	f.start()
	f.wantHealth("synced")
	for i := range 100 {
		f.send(0, fmt.Sprint(i))
	}
	f.until("lag", func() bool { return f.consumer.Lag()["0"] == 100 })
	f.wantCheckpoint("0", -1)
	close(f.gate)
	f.wantCheckpoint("0", 99)
	f.until("end of lag", func() bool { return f.consumer.Lag()["0"] == 0 })
	f.locked(func() {
		if len(f.names) != 100 || !slices.Equal(f.health, []string{"synced"}) {
			t.Errorf("%d records, health %q", len(f.names), f.health)
		}
	})
}

func TestFailuresOfTheStoreAndHandlerLoseNothing(t *testing.T) {
	for call, want := range map[string][]string{"load": {"a"}, "handle": {"a"}, "save": {"a", "a", "a"}} {
		t.Run(call, func(t *testing.T) {
			f := newFixture(t, 1)
			f.failing[call] = 2
			f.send(0, "a")
			f.start()
			f.wantCheckpoint("0", 0)
			f.wantRecords(want...)
			f.wantHealth("synced")
		})
	}
}

func TestMalformedMessagesAreSetAside(t *testing.T) {
	f := newFixture(t, 1)
	f.hub.Send(0, []byte(`{"records":[`+record("a")+`,{"password":'hunter2'},`+record("b")+`]}`))
	f.hub.Send(0, nil)
	f.hub.SendAt(0, time.Now(), []byte(record("split")[:20]), []byte(record("split")[20:]))
	f.send(0, "c")
	f.start()
	f.wantRecords("a", "b", "split", "c")
	f.wantRejects("partition 0 sequence 0: record 2: invalid JSON", "partition 0 sequence 1: no data")
	f.wantCheckpoint("0", 3)
}

func TestAnOutageIsReportedAndMadeUp(t *testing.T) {
	for name, outage := range map[string]func(*hubstub.Server){"stopped": (*hubstub.Server).Stop, "silent": (*hubstub.Server).Freeze} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, 2)
			f.options.Timeout = time.Second
			f.send(0, "before")
			f.start()
			f.wantCheckpoint("0", 0)
			f.wantHealth("synced")
			outage(f.server)
			f.send(1, "during")
			f.wantHealth("properties")
			f.server.Restart()
			f.wantHealth("synced")
			f.wantRecords("before", "during")
		})
	}
}

func TestRunReturnsWhileTheHubIsSilent(t *testing.T) {
	f := newFixture(t, 2)
	f.start()
	f.wantHealth("synced")
	f.server.Freeze()
	f.stop()
}

func TestADroppedConnectionIsNoOutage(t *testing.T) {
	f := newFixture(t, 1)
	f.start()
	f.wantHealth("synced")
	f.server.DropConnections()
	f.send(0, "a", "b")
	f.wantRecords("a", "b")
	f.stop()
	if !slices.Equal(f.health, []string{"synced"}) {
		t.Errorf("health %q", f.health)
	}
}

func TestAPartitionThatSendsNothingIsAnOutage(t *testing.T) {
	f := newFixture(t, 1)
	f.options.Timeout = time.Second
	f.hub.Withhold(0, true)
	f.send(0, "a")
	f.start()
	f.wantHealth("unread events")
	f.hub.Withhold(0, false)
	f.wantRecords("a")
	f.wantHealth("synced")
}

func TestAStolenPartitionIsTakenBack(t *testing.T) {
	f := newFixture(t, 2)
	f.send(0, "a")
	f.start()
	f.wantCheckpoint("0", 0)
	f.hub.Steal(0)
	f.send(0, "b")
	f.wantRecords("a", "b")
	f.until("warning", func() bool { return strings.Contains(f.log.String(), "another reader took partition 0") })
}

func TestANewPartitionIsRead(t *testing.T) {
	f := newFixture(t, 1)
	f.start()
	f.wantHealth("synced")
	f.hub.AddPartition()
	f.send(1, "a")
	f.wantRecords("a")
}

func TestARefusedTokenIsReportedWithoutItsSecret(t *testing.T) {
	f := newFixture(t, 1)
	f.server.RefuseTokens(true)
	f.start()
	f.wantHealth("Unauthorized")
	f.server.RefuseTokens(false)
	f.wantHealth("synced")
	f.stop()
	key := regexp.MustCompile(`SharedAccessKey=(\w+)`).FindStringSubmatch(f.options.ConnectionString)[1]
	said := f.log.String() + strings.Join(f.health, "\n")
	if strings.Contains(said, key) || strings.Count(said, "sig=") != strings.Count(said, "sig=REDACTED") {
		t.Errorf("a secret is in %s", said)
	}
}

func TestAMissingHubIsReported(t *testing.T) {
	f := newFixture(t, 1)
	f.options.Name, f.options.ConnectionString = "", f.options.ConnectionString+";EntityPath=absent"
	f.start()
	f.wantHealth("could not be found")
}

type staticToken string

func (s staticToken) GetToken(context.Context, policy.TokenRequestOptions) (azcore.AccessToken, error) {
	return azcore.AccessToken{Token: string(s), ExpiresOn: time.Now().Add(time.Hour)}, nil
}

func TestACredentialOverTLS(t *testing.T) {
	f := newFixture(t, 1)
	certified := httptest.NewTLSServer(nil)
	certified.Close()
	roots := x509.NewCertPool()
	roots.AddCert(certified.Certificate())
	server := hubstub.Start(t, hubstub.Options{TLS: &tls.Config{Certificates: certified.TLS.Certificates}, Token: "token"})
	f.hub = server.CreateHub("logs", 1)
	f.options.ConnectionString, f.options.Namespace = "", server.Address()
	f.options.Credential, f.options.TLS = staticToken("token"), &tls.Config{RootCAs: roots, ServerName: "127.0.0.1"}
	f.send(0, "a")
	f.start()
	f.wantRecords("a")
}

func TestBadOptionsAreRefusedWithoutQuotingTheKey(t *testing.T) {
	const good = "Endpoint=sb://127.0.0.1:1/;SharedAccessKeyName=n;SharedAccessKey=hunter2"
	for _, c := range []struct {
		options eventhub.Options
		want    string
	}{
		{eventhub.Options{Name: "logs"}, "either"},
		{eventhub.Options{Name: "logs", Namespace: "host", ConnectionString: good}, "either"},
		{eventhub.Options{Name: "logs", Namespace: "host"}, "credential"},
		{eventhub.Options{Name: "logs", Namespace: "sb://host/", Credential: staticToken("")}, "host name"},
		{eventhub.Options{ConnectionString: good}, "name is required"},
		{eventhub.Options{Name: "logs", ConnectionString: good, Timeout: -1}, "negative"},
		{eventhub.Options{Name: "logs", ConnectionString: good + ";EntityPath=other"}, "EntityPath"},
		{eventhub.Options{ConnectionString: good + ";EntityPath=logs SharedAccessKey=hunter2"}, "only letters"},
		{eventhub.Options{Name: "logs", ConnectionString: "UseDevelopmentEmulator=true SharedAccessKey=hunter2"}, "form"},
	} {
		c.options.Checkpoints = &fixture{}
		if _, err := eventhub.New(c.options); err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
