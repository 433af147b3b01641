// Command otel prints how many records a second OpenTelemetry's Azure translator
// decodes from the Event Hubs message on standard input. It is a module of its
// own, so that watcherd does not depend on its peer.
package main

import (
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"time"

	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/translator/azure"
	"go.uber.org/zap"
)

func main() {
	duration := flag.Duration("for", time.Second, "how long to decode")
	want := flag.Int("records", 0, "how many records the message has")
	flag.Parse()
	message, err := io.ReadAll(os.Stdin)
	if err != nil {
		log.Fatal(err)
	}
	translator := azure.ResourceLogsUnmarshaler{Logger: zap.NewNop()}
	began, records := time.Now(), 0
	for ; time.Since(began) < *duration; records += *want {
		logs, err := translator.UnmarshalLogs(message)
		if err != nil || logs.LogRecordCount() != *want {
			log.Fatalf("decoded %d records of %d: %v", logs.LogRecordCount(), *want, err)
		}
	}
	fmt.Print(float64(records) / time.Since(began).Seconds())
}
