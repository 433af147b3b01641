package bench

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/watcherd/watcherd/detectors"
	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/store"
	"github.com/watcherd/watcherd/test/binary"
	"github.com/watcherd/watcherd/test/pgtest"
)

const (
	pageApps   = 5000
	pageActors = 200
	// A million findings, one every two seconds, are within the default retention.
	findingEvery = 2 * time.Second
)

func resourceOf(a app) string { return "k8s://prod/" + a.namespace() + "/deployment/" + a.name() }

// fill stores a finding and a rollout for each app through the store's own API, and copies those into the past with SQL,
// which is several times quicker. One in a thousand is still firing.
func fill(b *testing.B, path string, db *sql.DB, count int) {
	defer db.Close()
	random, kinds, now := rand.New(rand.NewPCG(1, 1)), detectors.All(), time.Now()
	var batch model.Batch
	for i, number := range random.Perm(pageApps) {
		a, since, id := app(number), now.Add(time.Duration(i-pageApps)*findingEvery), fmt.Sprintf("%016x", random.Uint64())
		f := model.Finding{
			ID: id, Incident: id, Detector: kinds[random.IntN(len(kinds))].Name, Resource: resourceOf(a),
			State: model.Resolved, Severity: []model.Severity{model.Critical, model.Warning, model.Warning, model.Info}[random.IntN(4)],
			Summary: fmt.Sprintf("%s/%s still serves 2.3.1; 2.4.0 never became ready", a.namespace(), a.name()),
			Cause:   model.Cause{Code: []string{"CrashLoopBackOff", "OOMKilled", "ImagePullBackOff", "FailedCreate"}[random.IntN(4)], Message: "container main exits with code 1"},
			Fix:     fmt.Sprintf("kubectl -n %s logs %s --previous", a.namespace(), a.podName(0)),
			Change:  &model.Attribution{Actor: fmt.Sprint("deployer-", random.IntN(pageActors)), Operation: "update", Reported: model.Succeeded, Time: since},
			Since:   since, FiredAt: since, ResolvedAt: since.Add(time.Second),
		}
		if i%1000 == 0 {
			f.State, f.Severity, f.ResolvedAt = model.Firing, model.Critical, time.Time{}
		}
		batch.Findings = append(batch.Findings, f)
		r := model.RolloutRecord{ID: id, Resource: f.Resource, From: "2.3.1", To: "2.4.0", Outcome: model.OutcomeWorked, StartedAt: since, FinishedAt: since, Change: f.Change}
		if i%10 == 0 {
			r.Outcome, r.Incident = model.OutcomeFailed, id
		}
		batch.Rollouts = append(batch.Rollouts, r)
	}
	s, err := store.Open(b.Context(), store.Options{Path: path, Now: time.Now})
	check(b, err)
	check(b, errors.Join(s.Commit(b.Context(), batch), s.Close()))

	db.SetMaxOpenConns(1)
	exec := func(statement string) {
		_, err := db.ExecContext(b.Context(), statement)
		check(b, err)
	}
	// The text is indexed once, at the end, as by an upgrade.
	unindex, index := `DROP TRIGGER findings_text_insert`, `INSERT INTO findings_text (findings_text) VALUES ('rebuild')`
	if strings.HasPrefix(path, "postgres") {
		unindex, index = `DROP INDEX findings_text`, `CREATE INDEX findings_text ON findings USING gin (words gin_trgm_ops)`
	}
	exec(unindex)
	exec(`CREATE TEMPORARY TABLE newest AS SELECT * FROM findings ORDER BY since`)
	for age := count/pageApps - 1; age > 0; age-- {
		exec(fmt.Sprintf(`INSERT INTO findings (installation, id, since, incident, caused_by, detector, state, severity,
			fired_at, resolved_at, resource, actor, words, body)
			SELECT installation, '%[1]x' || id, since - %[2]d, '%[1]x' || incident, caused_by, detector, state, severity,
				fired_at - %[2]d, resolved_at - %[2]d, resource, actor, words, replace(body, id, '%[1]x' || id) FROM newest`,
			random.Uint32(), (time.Duration(age) * pageApps * findingEvery).Microseconds()))
	}
	began := time.Now()
	exec(index)
	b.Logf("indexing the text took %s", time.Since(began).Round(time.Second))
	exec(`CREATE TEMPORARY TABLE latest AS SELECT * FROM rollouts ORDER BY since`)
	for age := count/pageApps - 1; age > 0; age-- {
		exec(fmt.Sprintf(`INSERT INTO rollouts (installation, id, since, state, finished_at, incident, is_release, resource, actor, body)
			SELECT installation, '%[1]x' || id, since - %[2]d, state, finished_at - %[2]d, incident, is_release, resource, actor, body FROM latest`,
			random.Uint32(), (time.Duration(age) * pageApps * findingEvery).Microseconds()))
	}
	if strings.HasPrefix(path, "postgres") {
		// As autovacuum would have, in the weeks that these findings took.
		exec("VACUUM ANALYZE")
	}
}

// BenchmarkPage asks a running daemon for filtered pages of 100 findings or rollouts, and follows their cursors once.
func BenchmarkPage(b *testing.B) {
	program, count := binary.Build(b), sized(1_000_000, 2*pageApps)
	b.Run("SQLite", func(b *testing.B) {
		path := filepath.Join(b.TempDir(), "watcherd.db")
		db, err := sql.Open("sqlite", "file:"+path+"?_pragma=cache_size(-2000000)&_pragma=synchronous(OFF)")
		check(b, err)
		fill(b, path, db, count)
		askForPages(b, program, path)
	})
	b.Run("PostgreSQL", func(b *testing.B) {
		url := pgtest.Start(b).Database(b)
		db, err := sql.Open("pgx", url)
		check(b, err)
		fill(b, url, db, count)
		askForPages(b, program, url)
	})
}

func askForPages(b *testing.B, program, path string) {
	d := binary.Run(b, program, fmt.Sprintf("store: %q\nsources: {}\n", path))
	random, kinds := rand.New(rand.NewPCG(2, 2)), detectors.All()
	anApp := func() app { return app(random.IntN(pageApps)) }
	detector := func() string { return "detector=" + kinds[random.IntN(len(kinds))].Name }
	actor := func() string { return fmt.Sprint("actor=deployer-", random.IntN(pageActors)) }
	namespace := func() string { return "resource=k8s://prod/" + anApp().namespace() + "/" }
	for _, filter := range []struct {
		name  string
		query func() string
	}{
		{"open", func() string { return "state=firing&severity=critical" }},
		{"detector", detector},
		{"actor", actor},
		{"since", func() string { return "state=resolved&since=" + time.Now().Add(-time.Hour).UTC().Format(time.RFC3339) }},
		{"detector+severity", func() string { return detector() + "&severity=critical" }},
		{"detector+actor", func() string { return detector() + "&" + actor() }},
		{"resource", func() string { return "resource=" + resourceOf(anApp()) }},
		{"namespace", namespace},
		{"cluster", func() string { return "resource=k8s://prod/" }},
		{"no-such-resource", func() string { return "resource=k8s://staging/" }},
		{"namespace+detector", func() string { return namespace() + "&" + detector() }},
		{"common-text", func() string { return "q=oomkilled" }},
		{"open+rare-text", func() string { return "state=firing&q=" + anApp().name() }},
		{"rare-text", func() string { return "q=" + anApp().name() }},
		{"rare-words", func() string { return "q=crashloop+" + anApp().name() }},
		{"absent-text", func() string { return "q=nothing-has-this" }},
		{"rollouts", func() string { return "" }},
		{"rollouts-failed", func() string { return "outcome=failed" }},
		{"rollouts-namespace", namespace},
		{"rollouts-namespace+failed", func() string { return namespace() + "&outcome=failed" }},
		{"rollouts-actor+absent-outcome", func() string { return actor() + "&outcome=superseded" }},
		{"rollouts-cluster+failed", func() string { return "resource=k8s://prod/&outcome=failed" }},
	} {
		b.Run(filter.name, func(b *testing.B) {
			var times []time.Duration
			route := "findings"
			if strings.HasPrefix(filter.name, "rollouts") {
				route = "rollouts"
			}
			ask := func(query string) (page model.Page) {
				began := time.Now()
				status, body := d.Request(http.MethodGet, "/api/v1/"+route+"?limit=100&"+query, "")
				times = append(times, time.Since(began))
				if status != http.StatusOK {
					b.Fatalf("%s: %d %s", query, status, body)
				}
				check(b, json.Unmarshal([]byte(body), &page))
				return page
			}
			for began := time.Now(); len(times) < sized(500, 2) && time.Since(began) < 3*time.Second; {
				query := filter.query()
				if page := ask(query); page.NextCursor != "" {
					ask(query + "&cursor=" + page.NextCursor)
				}
			}
			report(b, map[string]float64{"p50-ms": milliseconds(percentile(times, 50)), "p99-ms": milliseconds(percentile(times, 99))})
		})
	}
}
