package api_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/danielgtaylor/huma/v2"
	"golang.org/x/text/encoding/unicode"

	"github.com/watcherd/watcherd/model"
)

const reportFields = `"tool":"az","outcome":"succeeded","started_at":"2026-03-02T10:00:00Z","finished_at":"2026-03-02T10:01:00Z"`

func unknownFields(count int) string {
	var fields strings.Builder
	for i := range count {
		fmt.Fprintf(&fields, `"k%d":1,`, i)
	}
	return fields.String()
}

func TestARefusalIsSmallAndNamesTheFirstMistakes(t *testing.T) {
	const secret = `"hunter2"`
	site, many := busySite(t), strings.Repeat
	for _, c := range []struct {
		route, body string
		status      int
		first       string
	}{
		{"silences", `{` + unknownFields(6000) + `"reason":` + secret + `}`, 422, "body.k0: unexpected property"},
		{"findings/api/acknowledgement", `{` + unknownFields(6000) + `"by":` + secret + `}`, 422, "body.k0: unexpected property"},
		{"findings/api/acknowledgement", `{"by":[` + secret + `]}`, 422, "body.by: expected string"},
		{"deployments", `{` + unknownFields(50_000) + reportFields + `}`, 422, "body.k0: unexpected property"},
		{"deployments", `{"resources":[` + many("1,", 300_000) + secret + `],` + reportFields + `}`, 422, "body.resources[0]: expected string"},
		{"deployments", `{"resources":[` + many(`"",`, 200_000) + secret + `],` + reportFields + `}`, 422, "body: a body may have"},
		{"deployments", `{"x":[` + many(`{"a":{}},`, 50_000) + secret + `],` + reportFields + `}`, 422, "body.x: unexpected property"},
		{"deployments", `{"output":` + many("[", 9000) + secret + many("]", 9000) + `,` + reportFields + `}`, 422, "body.output: expected string"},
		{"deployments", many("[", 500_000), 400, "body: invalid character '[' exceeded max depth"},
		{"deployments", `{"` + many("k", 500_000) + `":1,` + reportFields + `}`, 422, "body.kkk"},
		{"deployments", `{"output":` + secret + `,}`, 400, "body: invalid character '}'"},
		{"deployments", `{"output":` + secret + `}`, 422, "body: expected required property"},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		got := site.Do("POST", "/api/v1/"+c.route, c.body)
		runtime.ReadMemStats(&after)
		mistakes := decode[huma.ErrorModel](t, got, c.status).Errors
		if first := mistakes[0].Location + ": " + mistakes[0].Message; !strings.HasPrefix(first, c.first) {
			t.Errorf("%.40s: the first mistake is %q, want %q", c.body, first, c.first)
		}
		answer := got.Body.String()
		if len(answer) > 2000 || strings.Contains(answer, "hunter2") || strings.Contains(c.body, reportFields) && strings.Contains(answer, "required") {
			t.Errorf("%.40s: the answer is %.2000s", c.body, answer)
		}
		if mib := (after.TotalAlloc - before.TotalAlloc) >> 20; mib > 24 {
			t.Errorf("%.40s: the refusal took %d MiB", c.body, mib)
		}
	}
	if site.Writes.Load() != 0 || len(site.Reports()) != 0 {
		t.Error("a refused request was acted on")
	}
}

func TestTheLargestReportIsTakenWhole(t *testing.T) {
	site, output := busySite(t), strings.Repeat("x", 1<<20)
	got := site.Do("POST", "/api/v1/deployments", `{"resources":[`+strings.Repeat(`"/a", `, 999)+`"/z"],"output":"`+output+`",`+reportFields+`}`)
	if reports := site.Reports(); got.Code != 202 || len(reports[0].Resources) != 1000 || reports[0].Output != output {
		t.Errorf("got %d %s", got.Code, got.Body)
	}
}

func TestABodyMayBeginWithAByteOrderMark(t *testing.T) {
	const body = `{"by":"José"}`
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(body)
	for _, marked := range []string{"\ufeff" + body, wide} {
		if got := decode[model.Acknowledgement](t, busySite(t).Do("POST", "/api/v1/findings/api/acknowledgement", marked), 200); got.By != "José" {
			t.Errorf("%q was acknowledged by %q", marked, got.By)
		}
	}
}
