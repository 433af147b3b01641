package bench

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/watcherd/watcherd/sources/azure/activitylog"
)

// plainMessage has the fields that an [activitylog.Record] is made from.
type plainMessage struct {
	Records []struct {
		Time                                time.Time
		ResourceID, OperationName, Category string
		ResultType, ResultSignature         string
		CorrelationID                       string
		Properties                          struct{ RequestBody, StatusMessage string }
		Identity                            struct {
			Claims struct {
				UPN   string `json:"http://schemas.xmlsoap.org/ws/2005/05/identity/claims/upn"`
				AppID string
			}
		}
	}
}

// BenchmarkDecode gives three decoders the same message on one core, in turns, and reports the medians.
func BenchmarkDecode(b *testing.B) {
	peer := filepath.Join(b.TempDir(), "otel")
	if output, err := exec.CommandContext(b.Context(), "go", "build", "-C", "otel", "-o", peer).CombinedOutput(); err != nil {
		b.Fatalf("building OpenTelemetry's translator: %v\n%s", err, output)
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	message, turn := hubMessage(0, time.Now()), sized(time.Second, 10*time.Millisecond)
	rate := func(decode func() int) float64 {
		began, records := time.Now(), 0
		for ; time.Since(began) < turn; records += recordsPerMessage {
			if got := decode(); got != recordsPerMessage {
				b.Fatalf("decoded %d records of %d", got, recordsPerMessage)
			}
		}
		return float64(records) / time.Since(began).Seconds()
	}
	var ours, standard, otel []float64
	for range sized(7, 1) {
		ours = append(ours, rate(func() int {
			records, _ := activitylog.Decode(message)
			return len(records)
		}))
		standard = append(standard, rate(func() int {
			var plain plainMessage
			check(b, json.Unmarshal(message, &plain))
			return len(plain.Records)
		}))
		run := exec.CommandContext(b.Context(), peer, "-for", turn.String(), "-records", strconv.Itoa(recordsPerMessage))
		run.Stdin, run.Stderr, run.Env = bytes.NewReader(message), b.Output(), []string{"GOMAXPROCS=1"}
		output, err := run.Output()
		check(b, err)
		perSecond, err := strconv.ParseFloat(string(output), 64)
		check(b, err)
		otel = append(otel, perSecond)
	}
	perSecond := percentile(ours, 50)
	report(b, map[string]float64{
		"B/record": float64(len(message) / recordsPerMessage), "records/s": perSecond,
		"x-encoding/json": perSecond / percentile(standard, 50), "x-otel": perSecond / percentile(otel, 50),
	})
}
