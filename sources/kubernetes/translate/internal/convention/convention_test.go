package convention

import (
	"slices"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/watcherd/watcherd/sources/internal/rules"
)

func judge(t *testing.T, fields string) Verdict {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte("{" + fields + "}"))
	if err != nil {
		t.Fatal(err)
	}
	object, _ := rules.Parse(data)
	traced := object.Traced()
	v, again := Judge(traced), Judge(rules.ValueOf(traced.Read()))
	if v.Outcome != again.Outcome || v.Message != again.Message || v.Deliberate != again.Deliberate || v.Step != again.Step {
		t.Errorf("%s: what was read gives %+v, and the whole %+v", fields, again, v)
	}
	return v
}

const ready = "{type: Ready, status: 'True'}"

func TestOutcomes(t *testing.T) {
	for want, statuses := range map[rules.Outcome][]string{
		rules.Undecided: {
			"null", "{}", "7", "[1]", "{url: x}", "{phase: Purple}", "{conditions: 3, phase: [a], observedGeneration: {}}",
			"{conditions: [null, 4, {}]}", "{conditions: [{type: Active, status: 'False'}, {type: Degraded, status: 'False', reason: NoErrors}]}",
		},
		rules.Current: {
			"{conditions: [" + ready + ", {type: Progressing, status: 'True'}, {type: Warning, status: 'True'}]}",
			"{conditions: [" + ready + ", {type: BackupReady, status: 'False', reason: NotConfigured}]}",
			"{conditions: [" + ready + ", {type: Active, status: 'False', reason: TimedOutError, severity: Info}]}",
			"{conditions: [{type: Ready, status: 'False'}, " + ready + "]}",
			"{conditions: [{type: NotReady, status: 'True'}, " + ready + "]}",
			"{conditions: [{type: PartiallyReady, status: 'True'}, " + ready + "]}",
			"{conditions: {Ready: {status: true}}}",
			"{phase: Completed, conditions: [{type: Ready, status: 'False'}]}",
			"{phase: Running, observedGeneration: 7d9f}", "{state: ACTIVE, observedGeneration: 0}", "{ready: true}",
			"{conditions: [{type: Ready, status: 'True', observedGeneration: 1}, {type: Synced, status: 'True', observedGeneration: 2}]}",
			"{parents: [{conditions: [{type: Accepted, status: 'False', observedGeneration: 1}]}, {conditions: [" + ready + "]}]}",
		},
		rules.Slow: {
			"{phase: Provisioning}", "{conditions: [{type: Ready, status: 'False', reason: Creating}]}",
			"{conditions: [{type: Succeeded, status: Unknown, reason: Running}]}",
			"{phase: Restoring, observedGeneration: 1, conditions: [{type: Ready, status: 'False'}]}",
		},
		rules.Waiting: {"{phase: PendingApproval}"},
		rules.InProgress: {
			"{phase: Pending}", "{phase: PartiallyReady}", "{phase: InProgress}",
			"{state: NOT_READY}", "{ready: false}", "{conditions: [{type: Available, status: Unknown}]}",
			"{conditions: [{type: NotReady, status: 'True'}]}", "{conditions: [{type: DatabaseReady, status: 'False'}]}",
			"{phase: Running, observedGeneration: '1'}", "{conditions: [{type: Ready, status: 'True', observedGeneration: 1}]}",
		},
		rules.Retrying: {
			"{conditions: [" + ready + ", {type: Synced, status: 'False', reason: ReconcileError}]}",
			"{conditions: [" + ready + ", {type: Degraded, status: 'True'}]}",
			"{conditions: [" + ready + ", {type: Archiving, status: 'False', reason: ArchivingFailing}]}",
			"{conditions: [" + ready + "], listeners: [{conditions: [{type: Conflicted, status: 'True'}]}]}",
			"{conditions: [{type: SyncError, message: no status field}]}",
			"{conditions: [{type: Stalled, status: 'True'}], observedGeneration: 1}",
			"{phase: Ready, storage: {health: HEALTH_ERR}}", "{phase: Error}",
			"{health: {status: Degraded}}", "{jobState: {state: FAILING}}", "{error: {message: disk is full}}",
		},
		rules.Failed: {
			"{phase: PartiallyFailed}", "{phase: Error, finishedAt: '2026-01-01T00:00:00Z'}",
			"{phase: Failed}", "Failed", "{conditions: [{type: Stalled, status: 'True'}]}", "{conditions: [{type: Succeeded, status: 'False'}]}",
			"{conditions: [{type: Ready, status: 'False', severity: Error}]}", "{conditions: [{type: API.Terminal, status: 'True'}]}",
		},
	} {
		for _, status := range statuses {
			if got := judge(t, "metadata: {generation: 2}, status: "+status); got.Outcome != want || got.Deliberate != "" {
				t.Errorf("%s: got %+v, want %v", status, got.Verdict, want)
			}
		}
	}
}

func TestARunMayTakeLong(t *testing.T) {
	if got := judge(t, "kind: Backup, status: {phase: InProgress}"); got.Outcome != rules.Slow {
		t.Errorf("got %+v", got.Verdict)
	}
}

func TestWhatIsMeant(t *testing.T) {
	const failed = ", status: {phase: Failed}"
	for fields, want := range map[string]bool{
		"spec: {suspend: true}" + failed:                                                                                  true,
		"spec: {replicas: 0}" + failed:                                                                                    true,
		"spec: {desiredState: Stopped}" + failed:                                                                          true,
		"metadata: {annotations: {a.io/pause-reconciliation: 'true'}}" + failed:                                           true,
		"status: {state: Hibernated, conditions: [{type: Ready, status: 'False'}]}":                                       true,
		"status: {conditions: [{type: Synced, status: 'False', reason: ReconcilePaused}, {type: Error, status: 'True'}]}": true,
		"spec: {suspend: false, pauseBackups: true}" + failed:                                                             false,
		"metadata: {annotations: {a.io/hibernation: 'off'}}" + failed:                                                     false,
		"status: {conditions: [{type: BackupsPaused, status: 'True'}]}":                                                   false,
		"status: {conditions: [{type: Ready, status: 'False', reason: FailedToSuspend}]}":                                 false,
	} {
		if got := judge(t, fields); (got.Deliberate != "") != want {
			t.Errorf("%s: got %+v", fields, got.Verdict)
		}
	}
}

func TestSplit(t *testing.T) {
	for _, text := range []string{"TLSNotReady", "TLS_NOT_READY", "tls: not ready", "example.com/tls-notReady"} {
		if got := split(text); !slices.Equal(got, phrase{"tls", "not", "ready"}) {
			t.Errorf("%s: got %q", text, got)
		}
	}
}
