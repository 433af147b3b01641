package activitylog_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/azure/activitylog"
)

// streamed returns the changes, and each bad record's error and the final one.
func streamed(text string, options activitylog.StreamOptions) (records []activitylog.Record, problems error) {
	options.Name, options.Note = "log", func(note string) { problems = errors.Join(problems, errors.New(note)) }
	options.Change = func(r activitylog.Record) error { records = append(records, r); return nil }
	options.Bad = func(err error) { problems = errors.Join(problems, err) }
	_, err := activitylog.Stream(iotest.HalfReader(strings.NewReader(text)), options)
	return records, errors.Join(problems, err)
}

func TestStreamReadsEveryShapeAsDecodeDoes(t *testing.T) {
	for name, shape := range shapes() {
		// So many copies put the edge of the buffer at many places in a record.
		text := strings.Repeat(strings.TrimPrefix(shape, "\ufeff")+"\n", 500)
		want, _ := activitylog.Decode([]byte(text))
		got, err := streamed(text, activitylog.StreamOptions{})
		if len(got) != 500 || !cmp.Equal(got, want) || err != nil {
			t.Errorf("%s: %d changes, %v", name, len(got), err)
		}
	}
}

const (
	portalHeader = "Correlation id,Operation name,Status,Event category,Level,Time,Subscription,Event initiated by,Resource type,Resource group,Resource\n"
	portalRow    = "c," + operation + ",Succeeded,Administrative,Informational," + when + ",s,deployer@example.com,Microsoft.App/containerApps,Shop," + id + "\n"
)

func sameChange() map[string]string {
	portal := portalHeader + portalRow
	at := func(text string) string { return strings.Replace(portal, when, text, 1) }
	return map[string]string{
		"portal":              portal,
		"semicolons":          strings.ReplaceAll(portal, ",", ";"),
		"tabs":                strings.ReplaceAll(portal, ",", "\t"),
		"spaces":              strings.ReplaceAll(portal, ",", " , "),
		"capitals":            strings.ToUpper(portalHeader) + portalRow,
		"title":               "sep=,\nActivity of March\n\n" + portal,
		"empty rows":          portalHeader + "\n   \n" + portalRow + ",,,,,,,,,,\n",
		"trailing separators": strings.ReplaceAll(portal, "\n", ",\n"),
		"joined downloads":    portalHeader + portal,
		"typed category":      strings.Replace(portal, "Administrative", "Ａdministrative.", 1),
		"name for id":         strings.Replace(portal, id, "api", 1),
		"space in time":       at("2026-03-02 15:30:00.1234567+05:30"),
		"offset":              at("2026-03-02T11:00:00.1234567+0100"),
		"dots":                at("02.03.2026 10:00:00.1234567"),
		"browser time":        at("Mon Mar 02 2026 11:00:00.1234567 GMT+0100 (Central European Standard Time)"),
		"log analytics": `"TimeGenerated [UTC]",OperationName,OperationNameValue,ActivityStatusValue,CategoryValue,Caller,CorrelationId,Resource,"_ResourceId",Properties_d` + "\n" +
			"\"2026/3/2, 10:00:00.1234567\u202fAM\",Update app," + operation + ",Success,Administrative,deployer@example.com,c,api," + id + `,"{""a"":` + "\n" + `1}"`,
		"flattened": fill(`[{"eventTimestamp":$TIME,"resourceId":$ID,"operationName.value":$OP,"status.value":"Succeeded","caller":"deployer@example.com","correlationId":"c"},]`),
		"python":    fill(`{"event_timestamp":$TIME,"resource_id":$ID,"operation_name":{"Value":$OP},"status":" Succeeded ","caller":"deployer@example.com","correlation_id":"c"}`),
		"table": fill(`{"tables":[{"columns":[{"name":"TimeGenerated"},{"name":"OperationNameValue"},{"name":"_ResourceId"},{"name":"ActivityStatusValue"},` +
			`{"name":"Caller"},{"name":"CorrelationId"}],"rows":[[$TIME,$OP,$ID,"Success","deployer@example.com","c"]]}]}`),
	}
}

func TestSavedFormsGiveTheSameChange(t *testing.T) {
	want := []activitylog.Record{{
		Time: time.Date(2026, 3, 2, 10, 0, 0, 123456700, time.UTC), ResourceID: strings.ToLower(id), Operation: strings.ToLower(operation),
		Status: model.Succeeded, Actor: "deployer@example.com", CorrelationID: "c",
	}}
	for name, text := range sameChange() {
		got, err := streamed(text, activitylog.StreamOptions{})
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestThePortalsTitlesAreChangesUnlessOfAnotherCategory(t *testing.T) {
	for title, want := range map[string]string{"Delete Container\u00a0App": "delete container app", "删除应用": "删除应用"} {
		row := strings.Replace(portalRow, operation, title, 1)
		got, err := streamed(portalHeader+row+strings.Replace(row, "Administrative", "Service Health", 1), activitylog.StreamOptions{})
		if len(got) != 1 || got[0].Operation != want || err != nil {
			t.Errorf("%+v, %v", got, err)
		}
	}
}

func TestDatesAreSettledOrRefused(t *testing.T) {
	for _, test := range []struct {
		dates   string
		options activitylog.StreamOptions
		want    string
	}{
		{dates: "3/2/2026", want: `log:2: the date may have the day or the month first: "3/2/2026 9:00 PM"`},
		{dates: "3/2/2026", options: activitylog.StreamOptions{Order: activitylog.DayFirst}, want: "Feb 3 21h;<nil>"},
		{dates: "3/3/2026", options: activitylog.StreamOptions{Zone: time.FixedZone("", 3600)}, want: "Mar 3 20h;<nil>"},
		{dates: "3/2/2026 2/2/2026 13/2/2026", want: "Feb 3 21h;Feb 2 21h;Feb 13 21h;<nil>"},
		{dates: "3/13/2026 3/2/2026", want: "Mar 13 21h;Mar 2 21h;<nil>"},
		{dates: "3/13/2026 13/3/2026", want: `Mar 13 21h;log:3: the date "13/3/2026 9:00 PM" is not in the order mdy`},
		{dates: "3/2/26", want: `log:2: the time "3/2/26 9:00 PM" is in an unknown format`},
	} {
		text := portalHeader
		for date := range strings.FieldsSeq(test.dates) {
			text += strings.Replace(portalRow, when, date+" 9:00 PM", 1)
		}
		records, err := streamed(text, test.options)
		got := ""
		for _, r := range records {
			got += r.Time.Format("Jan 2 15h;")
		}
		if got += fmt.Sprint(err); !strings.HasPrefix(got, test.want) {
			t.Errorf("%s: %s, want %s", test.dates, got, test.want)
		}
	}
}

func TestBadPartsNameTheirLineAndSpareTheRest(t *testing.T) {
	good := exported("")
	for _, test := range []struct {
		text    string
		changes int
		want    string
	}{
		{good + "\n" + good[:30] + "\n" + good, 2, "log:2: invalid JSON: a string is not closed"},
		{good + "\n{\"a\":1,\n" + good, 2, "log:2: invalid JSON: a bracket is missing"},
		{"[" + good + ",\n{\n'a':1},\n" + good + "]", 2, "log:3: invalid JSON; its record is passed over"},
		{"[" + good + "\n " + good + ",\n " + good + "]", 1, "log:2: invalid JSON: a comma or ] is missing; what follows is passed over, to line 3"},
		{`{"value":[` + good + ",\n" + good, 2, "log:2: invalid JSON: the file ends in the middle"},
		{good + "\n" + strings.Replace(good, "Success", "?", 1), 1, "log:2: the status is missing"},
		{fill(`{"time":$TIME,"op":$OP,"status":"Succeeded"}`), 0, "log:1: no operation name"},
		{"\n{\"kind\":\"Pod\"}", 0, "log:2: not an activity-log record"},
		{"\nkind: Pod", 0, "log:2: not an activity log"},
		{" \n", 0, "log: it holds no data"},
		{portalHeader + "Total,2\n" + portalRow, 1, "log:2: the row has 2 cells, and the header 11"},
		{"title\n" + portalHeader + "a\"b\n" + portalRow, 1, "log:3: invalid CSV"},
		{portalHeader + strings.Replace(portalRow, "Administrative", "Verwaltung", 1), 0, `log:2: the category "Verwaltung" is unknown`},
		{strings.Repeat(strings.Replace(good, "Administrative", "Audit", 1), 2), 0, `log:1: the category "Audit" is not one of`},
		{"Time,Operation name,Resource\n", 0, "log:1: the table has no Status"},
		{strings.Replace(portalHeader, "Time", "TimeGenerated [Local Time]", 1), 0, "log:1: the times are local"},
		{portalHeader + strings.Repeat(strings.Replace(portalRow, when, "3/2/2026 9:00", 1), 10_002) + "never read", 0, "log:2: the date may have"},
	} {
		got, err := streamed(test.text, activitylog.StreamOptions{})
		if len(got) != test.changes || !strings.HasPrefix(fmt.Sprint(err), test.want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%d changes and %v; want %d and %s", len(got), err, test.changes, test.want)
		}
	}
}

// FuzzStream checks the cutting of JSON against encoding/json, and that each problem names the log.
func FuzzStream(f *testing.F) {
	for _, seeds := range []map[string]string{shapes(), sameChange()} {
		for _, text := range seeds {
			f.Add(text)
			f.Add(text[:len(text)/2] + "\n" + text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		records, err := streamed(text, activitylog.StreamOptions{})
		if err != nil && !strings.HasPrefix(err.Error(), "log:") {
			t.Errorf("the error does not name the log: %v", err)
		}
		for _, r := range records {
			if r.Time.IsZero() || r.Status == "" || r.ResourceID == "" || r.Operation != model.Printable(r.Operation) {
				t.Errorf("incomplete record %+v", r)
			}
		}
		if json.Valid([]byte(text)) && err == nil {
			if decoded, _ := activitylog.Decode([]byte(text)); len(records) < len(decoded) {
				t.Errorf("%d changes, where Decode finds %d", len(records), len(decoded))
			}
		}
		if object := `{"a":` + text + `}`; json.Valid([]byte(object)) {
			if _, err := streamed(object, activitylog.StreamOptions{}); strings.Contains(fmt.Sprint(err), "invalid JSON") {
				t.Errorf("valid JSON gave %v", err)
			}
		}
	})
}

func TestATableThatIsHeldWholeGivesEachRowOnce(t *testing.T) {
	const rows, row = 1500, `["2026-03-02T10:00:00Z","a/b/write","Success","/r"]`
	table := `{"tables":[{"rows":[` + strings.Repeat(row+",", rows-1) + row + `],` +
		`"columns":[{"name":"time"},{"name":"operationName"},{"name":"status"},{"name":"resourceId"}]}]}`
	changes := 0
	records, err := activitylog.Stream(strings.NewReader(table), activitylog.StreamOptions{
		Change: func(activitylog.Record) error { changes++; return nil },
		Bad:    func(err error) { t.Error(err) },
	})
	if records != rows || changes != rows || err != nil {
		t.Errorf("%d records, %d changes, %v", records, changes, err)
	}
}
