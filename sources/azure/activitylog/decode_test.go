package activitylog_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/azure/activitylog"
)

// The records here are synthetic, written after Azure's documented shapes.
const (
	id        = "/subscriptions/s/resourceGroups/Shop/providers/Microsoft.App/containerApps/api"
	operation = "Microsoft.App/containerApps/write"
	when      = "2026-03-02T10:00:00.1234567Z"
	claims    = `{"appid":"app-1","http://schemas.xmlsoap.org/ws/2005/05/identity/claims/upn":"deployer@example.com"}`
)

func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

func fill(template string) string {
	return strings.NewReplacer("$ID", quote(id), "$OP", quote(operation), "$TIME", quote(when),
		"$CLAIMS", claims, "$QUOTEDCLAIMS", quote(claims)).Replace(template)
}

// exported is a record as Event Hubs has it. The extra fields come last, and so win.
func exported(extra string) string {
	return fill(`{"time":$TIME,"resourceId":$ID,"operationName":$OP,"category":"Administrative","resultType":"Success","correlationId":"c"` + extra + `}`)
}

func shapes() map[string]string {
	hub := exported(`,"resourceId":` + quote(strings.ToUpper(id)) + `,"Level":5,"level":"Information","durationMs":"0","identity":{"claims":$CLAIMS},"properties":{"serviceRequestId":null}`)
	rest := `{"eventTimestamp":$TIME,"submissionTimestamp":"2026-03-02T10:03:00Z","resourceId":$ID,"operationName":{"value":$OP,"localizedValue":"Update"},
		"status":{"value":"Succeeded"},"category":{"value":"Administrative"},"caller":"deployer@example.com","correlationId":"c"}`
	grid := `"data":{"claims":$CLAIMS,"correlationId":"c","operationName":$OP}`
	alert := `"eventSource":"Administrative","eventTimestamp":$TIME,"operationName":$OP,"status":"Succeeded","correlationId":"c","claims":$QUOTEDCLAIMS,"level":3`
	all := map[string]string{
		"event hubs":      `{"records":[` + hub + `]}`,
		"blob":            "\ufeff" + hub + "\r\n",
		"legacy category": exported(`,"category":"Write","resultType":"?","resultSignature":"Succeeded.Created","identity":` + quote(`{"claims":`+claims+`}`)),
		"rest":            `{"value":[` + rest + `],"nextLink":null}`,
		"old rest":        `{"value":[` + strings.NewReplacer("resourceId", "resourceUri", "category", "eventSource").Replace(rest) + `]}`,
		"cli":             `[` + rest + `]`,
		"log analytics row": `{"TimeGenerated":$TIME,"OperationNameValue":$OP,"OperationName":"Update","_ResourceId":$ID,"ResourceId":"",
			"ActivityStatusValue":"Success","ActivityStatus":"","CategoryValue":"Administrative","Claims":$QUOTEDCLAIMS,"CorrelationId":"c","Type":"AzureActivity"}`,
		"log analytics table": `{"tables":[{"rows":[[$TIME,$OP,$ID,"Success",$QUOTEDCLAIMS,"c",null]],"columns":[{"name":"TimeGenerated"},
			{"name":"OperationNameValue"},{"name":"_ResourceId"},{"name":"ActivityStatusValue"},{"name":"Claims_d"},{"name":"CorrelationId"}]}]}`,
		"event grid":   `[{"subject":$ID,"eventTime":$TIME,"eventType":"Microsoft.Resources.ResourceWriteSuccess",` + grid + `}]`,
		"cloud event":  `{"specversion":"1.0","subject":$ID,"time":$TIME,"type":"Microsoft.Resources.ResourceWriteSuccess",` + grid + `}`,
		"common alert": `{"data":{"essentials":{"alertTargetIDs":[$ID]},"alertContext":{"authorization":null,` + alert + `}}}`,
		"legacy alert": `{"data":{"context":{"activityLog":{"resourceId":$ID,` + alert + `}},"status":"Activated"}}`,
	}
	for name, template := range all {
		all[name] = fill(template)
	}
	return all
}

func decodeOne(t *testing.T, input string) activitylog.Record {
	t.Helper()
	records, bad := activitylog.Decode([]byte(input))
	if len(records) != 1 || bad != nil {
		t.Fatalf("%s gave %v and %v", input, records, bad)
	}
	return records[0]
}

func TestEveryShapeGivesTheSameRecord(t *testing.T) {
	want := activitylog.Record{
		Time: time.Date(2026, 3, 2, 10, 0, 0, 123456700, time.UTC), ResourceID: strings.ToLower(id), Operation: strings.ToLower(operation),
		Status: model.Succeeded, Actor: "deployer@example.com", CorrelationID: "c",
	}
	for name, input := range shapes() {
		if diff := cmp.Diff(want, decodeOne(t, input)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestSpellings(t *testing.T) {
	for spelling, want := range map[string]model.Status{
		"Start": model.Started, "Started": model.Started, "Accept": model.Accepted, "In Progress": model.Accepted,
		"Succeeded.": model.Succeeded, "Failure": model.Failed, "FAILED": model.Failed, "Canceled": model.Canceled,
	} {
		if got := decodeOne(t, exported(`,"resultType":`+quote(spelling))).Status; got != want {
			t.Errorf("%s is %s, want %s", spelling, got, want)
		}
	}
	for _, spelling := range []string{"2026-03-02T15:04:05Z", "2026-03-02T16:04:05.000+01:00", "2026-03-02T15:04:05.0000000", "3/2/2026 3:04:05 PM"} {
		if got := decodeOne(t, exported(`,"time":`+quote(spelling))).Time; got != time.Date(2026, 3, 2, 15, 4, 5, 0, time.UTC) {
			t.Errorf("%s is %s", spelling, got)
		}
	}
	for extra, want := range map[string]string{
		`,"caller":"object-id","claims":{"appid":"app-1","name":"Display Name"}`: "app-1",
		`,"caller":"deployer@example.com","claims":{"appid":"app-1"}`:            "deployer@example.com",
		`,"caller":"object-id","claims":null`:                                    "object-id",
		`,"claims":{"upn":" a\nb"}`:                                              "a b",
	} {
		if got := decodeOne(t, exported(extra)).Actor; got != want {
			t.Errorf("%s: actor %q, want %q", extra, got, want)
		}
	}
}

func TestWhatIsNoChangeIsPassedOver(t *testing.T) {
	for _, input := range []string{
		"", `{"records":[]}`,
		exported(`,"category":"Policy"`),
		exported(`,"properties":{"eventCategory":"Alert"}`),
		exported(`,"operationName":"Microsoft.App/containerApps/read"`),
		exported(`,"operationName":"Microsoft.Authorization/policies/audit/action"`),
		fill(`{"eventSource":2,"operationName":"Microsoft.ServiceHealth/incident/action"}`),
		fill(`{"time":$TIME,"resourceId":$ID,"metricName":"Requests"}`),
		fill(`{"timeStamp":$TIME,"category":"ContainerAppConsoleLogs","properties":"{cut"}`),
	} {
		if records, bad := activitylog.Decode([]byte(input)); records != nil || bad != nil {
			t.Errorf("%s gave %v and %v", input, records, bad)
		}
	}
}

func TestRequestBodyIsACopy(t *testing.T) {
	const body = `{"a":"b"}`
	for _, properties := range []string{`{"requestbody":` + quote(body) + `}`, `{"requestBody":` + body + `}`, quote(`{"requestbody":` + quote(body) + `}`)} {
		input := []byte(exported(`,"properties":` + properties))
		records, _ := activitylog.Decode(input)
		clear(input)
		if got := string(records[0].RequestBody); got != body {
			t.Errorf("%s gave %q", properties, got)
		}
	}
}

func TestErrorIsTheInnermostReason(t *testing.T) {
	const quota = `{"error":{"code":"Quota","message":"No cores."}}`
	for message, want := range map[string]model.Cause{
		quota: {Code: "Quota", Message: "No cores."},
		`{"error":{"details":[{"code":"Quota","message":"No cores.","details":[]},{"code":"B","message":"b"}],"code":"Outer","message":"Failed."}}`: {Code: "Quota", Message: "No cores."},
		`{"error":{"code":"Outer","details":[{"code":"Conflict","message":` + quote(quota) + `}]}}`:                                                 {Code: "Quota", Message: "No cores."},
		`{"Code":"Quota","Message":"No cores.","innererror":{"code":"Trace"}}`:                                                                      {Code: "Quota", Message: "No cores."},
		`"Quoted."`:              {Code: "Conflict", Message: "Quoted."},
		"Plain\ntext.":           {Code: "Conflict", Message: "Plain text."},
		"":                       {Code: "Conflict"},
		strings.Repeat("é", 900): {Code: "Conflict", Message: strings.Repeat("é", 499) + "…"},
	} {
		got := decodeOne(t, exported(`,"resultType":"Failure","resultSignature":"Failed.Conflict","properties":{"statusMessage":`+quote(message)+`}`)).Error
		if diff := cmp.Diff(&want, got); diff != "" {
			t.Errorf("%s: %s", message, diff)
		}
	}
}

func malformed() map[string]string {
	return map[string]string{
		`{"time":"2026-03-02T10:00:00Z","source":"azure-activity","object":{}}`: "this is a timeline",
		`{"properties":{'secret':'hunter2'}}`:                                   "invalid JSON at byte",
		"{\"message\":\"hunter2\nmore\"}":                                       "invalid JSON at byte",
		`{"properties": [ 227 B hunter2 ],"list":[{"a":1},{"b":2}]}`:            "invalid JSON at byte",
		`{"message":"hunter2 "quoted} text","n":1}`:                             "invalid JSON at byte",
		`{"cut":{"short":"hunter2`:                                              "invalid JSON at byte",
		`{"a":hunter2,"eventProperties":` + exported("") + `}`:                  "invalid JSON at byte",
		`{"a":` + strings.Repeat("[", 20_000) + `}`:                             "invalid JSON at byte",
		strings.Repeat("[", 20) + strings.Repeat("]", 20):                       "nested too deeply",
		`"hunter2"`:           "not a JSON object",
		`{"error":"hunter2"}`: "not an activity-log record",
		`{"category":"Administrative","operationName":7}`:             "no operation",
		`{"operationName":"a/write","resourceId":null}`:               "no resource",
		exported(`,"time":"hunter2"`):                                 "time",
		exported(`,"resourceId":` + quote(strings.Repeat("x", 3000))): "too long",
		`{"operationName":"a/write","resourceId":"/r","status":"?"}`:  "status",
	}
}

func TestABadRecordCostsOnlyItself(t *testing.T) {
	for broken, cause := range malformed() {
		for _, layout := range []string{`{"records": [%s, %s, %s]}`, "[%s,%s,%s]", "%s\n%s\n%s\n"} {
			records, bad := activitylog.Decode(fmt.Appendf(nil, layout, exported(""), broken, exported(`,"correlationId":"last"`)))
			said := fmt.Sprint(bad)
			if len(records) != 2 || records[1].CorrelationID != "last" || len(bad) != 1 ||
				!strings.Contains(said, "record 2: ") || !strings.Contains(said, cause) || strings.Contains(said, "hunter2") {
				t.Errorf("%.60q in %q gave %d records and %s", broken, layout, len(records), said)
			}
		}
	}
}

func TestACutBatchKeepsItsWholeRecords(t *testing.T) {
	first := `{"records":[` + exported("")
	whole := first + "," + exported("") + "]}"
	for cut := len(first); cut < len(whole); cut++ {
		if records, bad := activitylog.Decode([]byte(whole[:cut])); len(records) == 0 || len(bad) != 1 {
			t.Errorf("%s gave %d records and %v", whole[:cut], len(records), bad)
		}
	}
}

func TestErrorsAndEffortAreBounded(t *testing.T) {
	for _, input := range []string{"[" + strings.Repeat("1,", 5000) + "1]", strings.Repeat(`{"a":[1,`, 100_000), strings.Repeat(`{'`, 50_000)} {
		if _, bad := activitylog.Decode([]byte(input)); len(bad) == 0 || len(bad) > 101 {
			t.Errorf("%.20s gave %d errors", input, len(bad))
		}
	}
}

func hundredRecords() []byte {
	one := exported(`,"identity":{"authorization":{"scope":$ID,"action":$OP,"evidence":{"role":"Contributor"}},"claims":$CLAIMS},"properties":{"entity":$ID,"message":$OP}`)
	return []byte(`{"records":[` + strings.Repeat(one+",", 99) + one + `]}`)
}

func TestARecordCostsLittleMoreThanItsStrings(t *testing.T) {
	input := hundredRecords()
	if each := testing.AllocsPerRun(5, func() { activitylog.Decode(input) }) / 100; each > 5 {
		t.Errorf("%.1f allocations for each record", each)
	}
}

func BenchmarkDecode(b *testing.B) {
	input := hundredRecords()
	b.SetBytes(int64(len(input)))
	b.ReportAllocs()
	for b.Loop() {
		activitylog.Decode(input)
	}
}
