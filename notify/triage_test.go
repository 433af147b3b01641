package notify_test

import (
	"bytes"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/watcherd/watcherd/model"
)

func TestDebugLogGivesTheReasonForEachDelivery(t *testing.T) {
	var log bytes.Buffer
	options := gathering()
	options.Logger = slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	inOffice(t, options, func(o *office) {
		o.silence("quiet", time.Hour)
		loud := fault("loud", "x", model.Warning)
		o.commit(loud, fault("silenced", "quiet", model.Warning))
		o.wait(time.Minute)
		o.commit(ended(loud)...)
		o.wait(time.Minute)
		o.heard("chat", "loud warning", "loud resolved")
	})
	for _, want := range []string{
		`incident=loud reason="a new alert"`,
		`incident=silenced reason="not routed here, silenced, merged or only info"`,
		`incident=loud reason="an edit, or a reply in its thread"`,
	} {
		if !strings.Contains(log.String(), want) {
			t.Errorf("the log lacks %s:\n%s", want, &log)
		}
	}
}
