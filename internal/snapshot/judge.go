package snapshot

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/watcherd/watcherd/internal/engine"
	"github.com/watcherd/watcherd/model"
)

// Options say what the files cannot.
type Options struct {
	// Cluster is the name in Kubernetes ids. Left out, it is that of the only
	// AKS or EKS cluster in the snapshot, or else "cluster".
	Cluster string
	// Project is the Atlas project in ids. Left out, it is "project".
	Project string
	// Complete is the user's word that what the files lack does not exist.
	Complete bool
	// Engine gives the filters and policies. Judge chooses the mode.
	Engine engine.Options
	// Translator makes the translator for a source and scope, as for a timeline.
	Translator func(source, scope string) (model.Translator, error)
	// Survey, if set, is shown all that the translators make.
	Survey func(model.Observation)
	Now    time.Time
}

// Verdict is all that a snapshot shows.
type Verdict struct {
	// Findings are firing if they or a symptom are definite, and else pending. Each root comes before its symptoms.
	Findings []model.Finding
	// Judged counts the resources that were found healthy, deliberate or faulty.
	Judged int
	Gaps   []model.Gap
	// Notes do not bear on the verdict.
	Notes []string
}

// judging is the state of one call of Judge.
type judging struct {
	Options
	verdict Verdict
	// seen holds the observations that are ready for the engine.
	seen []model.Observation
	// gaps has each reason's place in the verdict.
	gaps map[gapReason]int
}

type gapReason struct{ why, save string }

// Judge gives the verdict. Its error is for an object that its translator cannot understand.
func (s *Snapshot) Judge(options Options) (Verdict, error) {
	j := &judging{Options: options, verdict: Verdict{Notes: slices.Clone(s.notes)}, gaps: map[gapReason]int{}}
	if err := j.translateAll(s.objects); err != nil {
		return Verdict{}, err
	}
	j.Engine.Mode = engine.CheckMode()
	e := engine.New(j.Engine)
	e.Observe(j.Now, j.seen...)
	assessments := e.Assess(engine.Request{Now: j.Now, Selected: e.Statuses()})
	for _, assessment := range assessments {
		j.record(assessment)
	}
	j.verdict.Findings = e.Conclude(assessments)
	slices.SortStableFunc(j.verdict.Findings, func(a, b model.Finding) int {
		return cmp.Or(cmp.Compare(len(a.CausedBy), len(b.CausedBy)), cmp.Compare(a.State, b.State), cmp.Compare(b.Severity.Rank(), a.Severity.Rank()))
	})
	return j.verdict, nil
}

// translateAll gives each scope's objects to a translator of its own.
func (j *judging) translateAll(objects []object) error {
	var cluster []object
	clouds := map[scope][]object{}
	for _, o := range objects {
		if o.provider == kubernetes {
			cluster = append(cluster, o)
		} else if in := j.cloudScope(o); in.name != "" {
			clouds[in] = append(clouds[in], o)
		}
	}
	for _, in := range slices.SortedFunc(maps.Keys(clouds), compareScopes) {
		if err := j.translate(in, clouds[in], false); err != nil {
			return err
		}
	}
	if len(cluster) == 0 {
		return nil
	}
	// The cluster comes last, since the clouds' objects may name it.
	hosted := j.hostedClusters()
	if j.Cluster == "" && len(hosted) == 1 {
		j.Cluster = hosted[0]
		j.note("the Kubernetes objects are taken to be those of " + j.Cluster + "; if they are not, give --cluster")
	}
	name := cmp.Or(j.Cluster, "cluster")
	return j.translate(scope{kubernetes, name}, cluster, slices.Contains(hosted, name))
}

// scope is what one translator reads: a cluster, a subscription, an account or a project.
type scope struct {
	provider provider
	name     string
}

func compareScopes(a, b scope) int {
	return cmp.Or(cmp.Compare(b.provider, a.provider), cmp.Compare(a.name, b.name))
}

func (j *judging) cloudScope(o object) scope {
	switch o.provider {
	case azure:
		return scope{azure, o.subscription}
	case atlas:
		return scope{atlas, cmp.Or(j.Project, "project")}
	default:
		return scope{o.provider, "account"}
	}
}

func (j *judging) translate(in scope, objects []object, hosted bool) error {
	translator, err := j.Translator(string(in.provider), in.name)
	if err != nil {
		return err
	}
	// A provider whose objects are each judged alone has nothing to say of what is absent.
	reader, findsGaps := translator.(model.SnapshotTranslator)
	if findsGaps {
		reader.StartSnapshot(model.SnapshotOptions{Complete: j.Complete, Hosted: hosted})
	}
	for _, o := range objects {
		if err := translator.Apply(o.body, false); err != nil {
			if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
				err = fmt.Errorf("in the object that begins here, %s cannot be this %s", wrong.Field, wrong.Value)
			}
			return fmt.Errorf("%s: %s", o.where, model.Printable(err.Error()))
		}
	}
	var result model.SnapshotResult
	if findsGaps {
		result = reader.FinishSnapshot()
	} else {
		result.Observation = translator.Flush()
	}
	result.Observation.Synced = true
	if j.Survey != nil {
		j.Survey(result.Observation)
	}
	j.seen = append(j.seen, result.Observation)
	j.note(result.Notes...)
	for _, gap := range result.Gaps {
		j.addGap(gapReason{gap.Why, gap.Save}, gap.Resources...)
	}
	return nil
}

func (j *judging) note(texts ...string) { j.verdict.Notes = append(j.verdict.Notes, texts...) }

func (j *judging) addGap(reason gapReason, resources ...string) {
	i, known := j.gaps[reason]
	if !known {
		i = len(j.verdict.Gaps)
		j.gaps[reason], j.verdict.Gaps = i, append(j.verdict.Gaps, model.Gap{Why: reason.why, Save: reason.save})
	}
	gap := &j.verdict.Gaps[i]
	gap.Resources = append(gap.Resources, resources...)
}

func (j *judging) record(a engine.Assessment) {
	if r := a.Resource; a.Standing == engine.Unknown {
		j.addGap(gapReason{a.Why, r.Save}, r.Title())
		return
	}
	j.verdict.Judged++
	for _, f := range a.Notes {
		j.note("may be deliberate: " + f.Summary + "; " + f.Cause.Message)
	}
}

// hostedClusters returns the clusters that the clouds' objects belong to.
func (j *judging) hostedClusters() []string {
	names := map[string]bool{}
	for _, seen := range j.seen {
		for _, r := range seen.Resources {
			if r.Nodes != nil {
				names[strings.TrimPrefix(r.Nodes.Cluster, "k8s://")] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(names))
}
