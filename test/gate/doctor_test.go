//go:build unix

package gate_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/store"
	"github.com/watcherd/watcherd/test/armstub"
	"github.com/watcherd/watcherd/test/atlasstub"
	"github.com/watcherd/watcherd/test/awsstub"
	"github.com/watcherd/watcherd/test/binary"
	"github.com/watcherd/watcherd/test/hubstub"
	"github.com/watcherd/watcherd/test/natstest"
	"github.com/watcherd/watcherd/test/pgtest"
	"github.com/watcherd/watcherd/test/slackstub"
)

func TestDoctor(t *testing.T) {
	watcherd := binary.Build(t)
	t.Parallel()
	tests := map[string]func(*testing.T){}
	for name, test := range map[string]func(*shell){
		"configuration": doctorConfiguration, "SQLite": doctorSQLite, "PostgreSQL": doctorPostgres,
		"Azure": doctorAzure, "Event Hubs": doctorHub, "AWS": doctorAWS, "Atlas": doctorAtlas,
		"Slack": doctorSlack, "NATS": doctorNATS, "Alertmanager and webhooks": doctorReceivers,
	} {
		tests[name] = func(t *testing.T) { test(newShell(t, watcherd)) }
	}
	together(t, tests)
}

// diagnoses checks that doctor gives the named check this result, with these words in its detail or fix.
func (s *shell) diagnoses(config, what string, result model.CheckResult, words ...string) string {
	s.t.Helper()
	p := s.start("doctor -o json --config " + s.write("watcherd.yaml", config))
	_ = p.cmd.Wait()
	checks := lines[model.Check](p)
	status := 0
	if slices.ContainsFunc(checks, func(c model.Check) bool { return c.Result == model.CheckFailed }) {
		status = 1
	}
	i := slices.IndexFunc(checks, func(c model.Check) bool { return strings.Contains(c.Subject+", "+c.What, what) })
	if i < 0 || checks[i].Result != result || p.cmd.ProcessState.ExitCode() != status {
		s.t.Fatalf("want %q to be %s, and exit status %d; got %s:\n%s", what, result, status, p.cmd.ProcessState, p.output())
	}
	s.t.Logf("%+v", checks[i])
	contains(s.t, checks[i].Detail+" "+checks[i].Fix, words...)
	for _, secret := range []string{armstub.ClientSecret, awsstub.SecretAccessKey, atlasstub.PrivateKey, slackstub.Token, pgtest.Password, "StandInSecret"} {
		p.lacks(secret)
	}
	return checks[i].Fix
}

const ok, warning, failed = model.CheckOK, model.CheckWarning, model.CheckFailed

func doctorConfiguration(s *shell) {
	s.start("doctor --config "+s.write("typo.yaml", "listen: 127.0.0.1:1\nstroe: x.db\n")).exits(2, "typo.yaml:2", "store")
	s.diagnoses("{}", "configuration, sources", failed, "nothing is watched")
	s.start("doctor").exits(1, "no Kubernetes cluster is configured")
}

func doctorSQLite(s *shell) {
	s.must("sh -c", s.diagnoses("store: state/watcherd.db", "store", failed, "folder does not exist"))
	files := func() (names []string) {
		names, _ = filepath.Glob(filepath.Join(s.dir, "state", "*"))
		return names
	}
	if s.diagnoses("store: state/watcherd.db", "store", ok, "will be created"); len(files()) > 0 {
		s.t.Errorf("doctor left %q", files())
	}
	open, err := store.Open(s.t.Context(), store.Options{Path: filepath.Join(s.dir, "state", "watcherd.db")})
	if err != nil {
		s.t.Fatal(err)
	}
	s.diagnoses("store: state/watcherd.db", "store", ok, "can use")
	if err := open.Close(); err != nil {
		s.t.Fatal(err)
	}
	before := files()
	if s.diagnoses("store: state/watcherd.db", "store", ok, "can use"); !slices.Equal(files(), before) {
		s.t.Errorf("doctor turned %q into %q", before, files())
	}
	s.diagnoses("store: "+s.write("notes.txt", strings.Repeat("not a database\n", 100)), "store", failed, "not a database")
}

func doctorPostgres(s *shell) {
	url := pgtest.Start(s.t).Database(s.t)
	for range 2 {
		s.diagnoses("store: "+url, "store", ok, "will be created")
	}
	s.diagnoses("store: "+strings.Replace(url, pgtest.Password, pgtest.Password+"x", 1), "store", failed, "password authentication failed")
}

func doctorAzure(s *shell) {
	arm := armstub.Start(s.t)
	config := azureConfig(arm)
	grant := "az role assignment create --assignee " + armstub.ClientID + " --role Reader --scope /subscriptions/" + armstub.Subscription
	s.diagnoses(strings.Replace(config, armstub.ClientSecret, armstub.ClientSecret+"x", 1), "sign-in", failed, "AADSTS7000215")
	s.diagnoses(config, "resources", warning, "every listing is empty", grant)
	app := armstub.ContainerApp{Meta: shop("api"), Image: "api:1", Latest: "api--1"}
	arm.Put(app, app.Revision())
	s.diagnoses(config, "resources", ok)
	s.diagnoses("watch: {include: [{resource_group: shop}]}\n"+config, "matchers", ok)
	s.diagnoses("watch: {include: [{resource_group: shpo}]}\n"+config, "matchers", warning, "watcherd.yaml:1: watch.include[0].resource_group", `nearest is "shop"`)
	for _, c := range []struct{ path, what, action string }{
		{"/loadBalancers", "resources", "Microsoft.Network/loadBalancers/read"},
		{"/revisions", "resources", "Microsoft.App/containerApps/*/read"},
		{"/eventtypes/", "activity log", "Microsoft.Insights/eventtypes/values/read"},
	} {
		mend := arm.Fail(armstub.Fault{Path: c.path, Status: http.StatusForbidden})
		s.diagnoses(config, c.what, failed, c.action, grant)
		mend()
	}
}

func doctorHub(s *shell) {
	namespace := hubstub.Start(s.t, hubstub.Options{})
	base := azureConfig(armstub.Start(s.t)) + fmt.Sprintf("    event_hub:\n      connection_string: %q\n      name: ", namespace.CreateHub("logs", 2).ConnectionString())
	s.diagnoses(base+"logs", "receiving", ok, "2 partitions")
	s.diagnoses(base+"other", "receiving", failed, "names of the hub")
	namespace.RefuseTokens(true)
	s.diagnoses(base+"logs", "receiving", failed, "Listen right")
}

func doctorAWS(s *shell) {
	aws := awsstub.Start(s.t)
	config := func(account string) string {
		return fmt.Sprintf("sources: {aws: [{account: %q, regions: [eu-west-1], access_key_id: %s, secret_access_key: %s, endpoint: %q}]}",
			account, awsstub.AccessKeyID, awsstub.SecretAccessKey, aws.URL)
	}
	s.diagnoses(config("999999999999"), "sign-in", failed, "are for account "+awsstub.Account)
	aws.Fail(awsstub.Failure{Service: "eks", Status: http.StatusForbidden, Code: "AccessDeniedException", Message: "not authorized"})
	s.diagnoses(config(awsstub.Account), "node groups in eu-west-1", failed, "aws iam put-", `"eks:ListNodegroups"`)
	s.diagnoses(config(awsstub.Account), "VPC endpoints in eu-west-1", ok)
	aws.Fail(awsstub.Failure{Service: "ec2", Status: http.StatusForbidden, Code: "UnauthorizedOperation", Message: "not authorized"})
	s.diagnoses(config(awsstub.Account), "VPC endpoints in eu-west-1", failed, `["ec2:DescribeVpcEndpoints"]`)
}

func doctorAtlas(s *shell) {
	atlas := atlasstub.Start(s.t)
	config := func(key string) string {
		return fmt.Sprintf("sources: {atlas: {projects: [%q], public_key: %s, private_key: %s, endpoint: %q}}", atlasstub.Project, atlasstub.PublicKey, key, atlas.URL)
	}
	s.diagnoses(config(atlasstub.PrivateKey), "private endpoints", ok)
	s.diagnoses(config("wrong"), "private endpoints", failed, "public and private key")
	atlas.Fail(atlasstub.Failure{Status: http.StatusForbidden, Code: "IP_ADDRESS_NOT_ON_ACCESS_LIST"})
	s.diagnoses(config(atlasstub.PrivateKey), "private endpoints", failed, "access list")
	atlas.Fail(atlasstub.Failure{Status: http.StatusForbidden, Code: "USER_UNAUTHORIZED"})
	s.diagnoses(config(atlasstub.PrivateKey), "private endpoints", failed, "--role GROUP_READ_ONLY")
}

func doctorSlack(s *shell) {
	slack := slackstub.Start(s.t)
	config := func(token, channel, more string) string {
		return fmt.Sprintf("notify: {slack: {token: %s, channel: %q, api_url: %q%s}}", token, channel, slack.APIURL(), more)
	}
	good := config(slackstub.Token, slackstub.Channel, "")
	s.diagnoses(good, "channel #deploys", warning, "cannot tell", "channels:read")
	slack.Fail(slackstub.Fault{Method: slackstub.Post, Code: "accesslimited", Times: 1})
	s.diagnoses(good, "channel", failed, "allow the network")
	s.diagnoses(config("xoxb-wrong", slackstub.Channel, ""), "token", failed, "invalid_auth")
	s.diagnoses(config(slackstub.Token, slackstub.ForeignChannel, ""), "channel", failed, "In #general, send: /invite @"+slackstub.BotName)
	s.diagnoses(config(slackstub.Token, slackstub.ArchivedChannel, ""), "channel", failed, "Unarchive")
	s.diagnoses(config(slackstub.Token, slackstub.Channel, ", app_token: "+slackstub.AppToken), "buttons", ok)
	s.diagnoses(config(slackstub.Token, slackstub.Channel, ", app_token: xapp-wrong"), "buttons", failed, "connections:write")
	slack.SetScopes("commands")
	s.diagnoses(good, "token", failed, "Add chat:write")
	slack.SetScopes("chat:write", "channels:read", "groups:read")
	s.diagnoses(good, "mentions", warning, "users:read.email")
	s.diagnoses(good, "channel", ok, "the app is in it")
	// Were Slack to look at the text before the membership, the list of channels would still tell.
	slack.Fail(slackstub.Fault{Method: slackstub.Post, Code: "no_text", Times: 1})
	s.diagnoses(config(slackstub.Token, slackstub.ForeignChannel, ""), "channel", failed, "/invite")

	s.diagnoses("notify: {slack: {webhook_url: '"+slack.WebhookURL()+"'}}", "webhook", ok)
	s.diagnoses("notify: {slack: {webhook_url: '"+slack.WebhookURL()+"x'}}", "webhook", failed, "make a new one")
	if posted := slack.Messages(); len(posted) > 0 {
		s.t.Errorf("doctor posted %+v", posted)
	}
}

func doctorNATS(s *shell) {
	config := func(url, more string) string { return fmt.Sprintf("notify: {nats: {url: %q%s}}", url, more) }
	nats := natstest.Start(s.t)
	s.diagnoses(config(nats.URL(), ", create_stream: true"), "stream", ok, "will be created")
	// That it is still missing shows that doctor did not create it.
	s.diagnoses(config(nats.URL(), ""), "stream", failed, "nats stream add WATCHERD --subjects 'watcherd.findings.>'")
	nats.CreateStream("OPS", "watcherd.>", "part.firing.*")
	s.diagnoses(config(nats.URL(), ""), "stream", ok, "stream OPS takes")
	s.diagnoses(config(nats.URL(), ", stream: OTHER"), "stream", failed, "goes to stream OPS")
	s.diagnoses(config(nats.URL(), ", subject_prefix: part"), "stream", warning, "only part")
	s.diagnoses(config(nats.URL(), ", stream: OPS, subject_prefix: elsewhere"), "stream", failed, "nats stream edit OPS")
	guarded := natstest.Start(s.t, func(o *server.Options) { o.Authorization, o.JetStream = "right", false })
	s.diagnoses(config(guarded.URL(), ", token: wrong"), "connection", failed, "Check the token")
	s.diagnoses(config(guarded.URL(), ", token: right"), "stream", failed, "JetStream is not enabled")
}

func doctorReceivers(s *shell) {
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		switch request := r.Method + " " + r.URL.Path + " " + string(body); request {
		case "POST /api/v2/alerts []":
			if r.Header.Get("Authorization") != "Bearer right" {
				w.WriteHeader(http.StatusUnauthorized)
			}
		case "OPTIONS /hook ":
			w.WriteHeader(http.StatusMethodNotAllowed)
		case "OPTIONS /typo ":
			w.WriteHeader(http.StatusNotFound)
		default:
			s.t.Errorf("doctor sent %s", request)
		}
	}))
	defer receiver.Close()
	config := func(kind, path, more string) string {
		return fmt.Sprintf("notify: {destinations: [{name: pager, %s: {url: %q%s}}], routes: [{to: [pager]}]}", kind, receiver.URL+path, more)
	}
	s.diagnoses(config("alertmanager", "", ", token: right"), "destination pager", ok)
	s.diagnoses(config("alertmanager", "", ", token: wrong"), "destination pager", failed, "401")
	s.diagnoses(config("webhook", "/hook", ""), "destination pager", ok)
	s.diagnoses(config("webhook", "/typo", ""), "destination pager", warning, "404")
}
