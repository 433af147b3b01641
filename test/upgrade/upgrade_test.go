// Package upgrade_test holds every version to the stores that earlier ones wrote.
//
// Each folder in testdata has a SQLite file, a dump of PostgreSQL, and what each
// held. They are never made again. To add one:
//
//	NEW_FIXTURE=schema-4 go test ./test/upgrade
package upgrade_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/watcherd/watcherd/internal/engine"
	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/store"
	"github.com/watcherd/watcherd/test/pgtest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func open(t *testing.T, path string) *store.Store {
	s := must(store.Open(t.Context(), store.Options{
		Path: path, Destinations: []model.Destination{bus(), chat()}, Now: func() time.Time { return at(ending) },
	}))(t)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

func pack(t *testing.T, path string, data []byte) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	must(w.Write(data))(t)
	check(t, w.Close())
	check(t, os.WriteFile(path+".gz", packed.Bytes(), 0o644))
}

func unpack(t *testing.T, path string) []byte {
	packed := must(os.ReadFile(path + ".gz"))(t)
	return must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(packed)))(t)))(t)
}

func TestThisSchemaHasAFixture(t *testing.T) {
	if name := os.Getenv("NEW_FIXTURE"); name != "" {
		makeFixture(t, filepath.Join("testdata", name))
	}
	name := fmt.Sprint("schema-", len(must(filepath.Glob("../../store/migrations/*.sql"))(t)))
	if _, err := os.Stat(filepath.Join("testdata", name)); err != nil {
		t.Fatalf("run NEW_FIXTURE=%s go test ./test/upgrade: %v", name, err)
	}
}

func makeFixture(t *testing.T, dir string) {
	file, url := filepath.Join(t.TempDir(), "watcherd.db"), pgtest.Start(t).Database(t)
	files := map[string][]byte{}
	for name, path := range map[string]string{"sqlite.json": file, "postgres.json": url} {
		s := open(t, path)
		tell(t, s)
		files[name] = must(json.Marshal(contents(t, s)))(t)
		check(t, s.Close())
	}
	files["sqlite.db"] = must(os.ReadFile(file))(t)
	dump := must(exec.Command("pg_dump", "--inserts", "--no-owner", url).Output())(t)
	// Without what only psql, or only a later server, understands.
	files["postgres.sql"] = regexp.MustCompile(`(?m)^(\\|--|SET transaction_timeout).*\n`).ReplaceAll(dump, nil)
	check(t, os.MkdirAll(filepath.Dir(dir), 0o755))
	check(t, os.Mkdir(dir, 0o755))
	for name, data := range files {
		pack(t, filepath.Join(dir, name), data)
	}
}

func TestEveryEarlierStoreOpensWhole(t *testing.T) {
	fixtures := must(filepath.Glob("testdata/*"))(t)
	t.Run("SQLite", func(t *testing.T) {
		for _, dir := range fixtures {
			path := filepath.Join(t.TempDir(), "watcherd.db")
			check(t, os.WriteFile(path, unpack(t, filepath.Join(dir, "sqlite.db")), 0o600))
			t.Run(filepath.Base(dir), func(t *testing.T) { verify(t, path, filepath.Join(dir, "sqlite.json")) })
		}
	})
	t.Run("PostgreSQL", func(t *testing.T) {
		server := pgtest.Start(t)
		for _, dir := range fixtures {
			url := server.Database(t)
			conn := must(pgx.Connect(t.Context(), url))(t)
			must(conn.Exec(t.Context(), string(unpack(t, filepath.Join(dir, "postgres.sql")))))(t)
			check(t, conn.Close(t.Context()))
			t.Run(filepath.Base(dir), func(t *testing.T) { verify(t, url, filepath.Join(dir, "postgres.json")) })
		}
	})
}

func verify(t *testing.T, path, held string) {
	s := must(open(t, path).Lead(t.Context(), "successor", time.Hour))(t)
	var then, now any
	check(t, json.Unmarshal(unpack(t, held), &then))
	check(t, json.Unmarshal(must(json.Marshal(contents(t, s)))(t), &now))
	keeps(t, "store", then, now)

	ids := map[string]string{}
	for _, f := range must(s.Findings(t.Context(), model.Query{}))(t).Items {
		ids[f.Resource] = f.ID
	}
	e := must(engine.Restore(engineOptions(), must(s.Snapshot(t.Context(), at(0)))(t)))(t)
	expect := func(what string, told []model.Transition, want ...string) {
		t.Helper()
		var got []string
		for _, transition := range told {
			f := transition.Finding
			got = append(got, string(transition.Event)+" "+f.Resource)
			if id, known := ids[f.Resource]; known && id != f.ID {
				t.Errorf("%s: the finding of %s has a new id", what, f.Resource)
			}
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("%s: told %q, want %q", what, got, want)
		}
	}
	expect("the same world again", append(step(t, e, s, ending+1, atTheEnd()), step(t, e, s, ending+3)...))
	// Had the restart begun its wait anew, it would still be pending.
	expect("the pending finding", step(t, e, s, ending+6), "firing "+stalling)
	step(t, e, s, ending+7, model.Observation{Scope: scope, Resources: []model.Resource{
		workload(crashing, true, nil), service(symptom, 1, crashing), service(steady, 0),
	}})
	expect("carrying on", step(t, e, s, ending+9), "firing "+steady, "resolved "+crashing, "resolved "+symptom)
}

// keeps compares JSON values. A later version may add a key, and may not drop or change one.
func keeps(t *testing.T, where string, then, now any) {
	switch then := then.(type) {
	case map[string]any:
		now, _ := now.(map[string]any)
		for key, value := range then {
			keeps(t, where+"/"+key, value, now[key])
		}
		return
	case []any:
		if now, _ := now.([]any); len(now) == len(then) {
			for i := range then {
				keeps(t, fmt.Sprint(where, "/", i), then[i], now[i])
			}
			return
		}
	}
	if !reflect.DeepEqual(then, now) {
		t.Errorf("%s was %v, and is %v", where, then, now)
	}
}
