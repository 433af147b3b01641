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
	Now        time.Time
}

// Verdict is all that a snapshot shows.
type Verdict struct {
	// Findings are firing if they or a symptom are definite, and else pending. Each root comes before its symptoms.
	Findings []model.Finding
	// Judged counts the resources that were found healthy, deliberate or faulty.
	Judged int
	Gaps   []Gap
	// Notes do not bear on the verdict.
	Notes []string
}

// Gap is one reason why resources could not be judged.
type Gap struct {
	// Resources name them: "Deployment shop/api".
	Resources []string
	Why       string
	// Save is the command that prints what is missing, if there is one.
	Save string
}

// lack is what keeps one resource from being judged.
type lack struct{ why, save string }

// trial is one judging of a snapshot.
type trial struct {
	Options
	verdict Verdict
	// seen holds the observations that are ready for the engine.
	seen  []model.Observation
	lacks map[string]lack
	// gaps has each lack's place in the verdict.
	gaps map[lack]int
}

// Judge gives the verdict. Its error is for an object that its translator cannot understand.
func (s *Snapshot) Judge(options Options) (Verdict, error) {
	t := &trial{Options: options, verdict: Verdict{Notes: slices.Clone(s.notes)}, lacks: map[string]lack{}, gaps: map[lack]int{}}
	of := map[provider][]object{}
	for _, o := range s.objects {
		of[o.provider] = append(of[o.provider], o)
	}
	if err := t.addAzure(of[azure]); err != nil {
		return Verdict{}, err
	}
	for _, polled := range []struct {
		provider provider
		scope    string
	}{{aws, "account"}, {atlas, cmp.Or(t.Project, "project")}} {
		seen, err := t.translate(polled.provider, polled.scope, of[polled.provider])
		if err != nil {
			return Verdict{}, err
		}
		t.seen = append(t.seen, seen)
	}
	// The cluster comes last, since the clouds' objects may name it.
	if err := t.addCluster(of[kubernetes]); err != nil {
		return Verdict{}, err
	}

	t.Engine.Mode = engine.CheckMode()
	e := engine.New(t.Engine)
	e.Observe(t.Now, t.seen...)
	assessments := e.Assess(engine.Request{Now: t.Now, Selected: e.Statuses()})
	for _, assessment := range assessments {
		t.record(assessment)
	}
	t.verdict.Findings = e.Conclude(assessments)
	slices.SortStableFunc(t.verdict.Findings, func(a, b model.Finding) int {
		return cmp.Or(cmp.Compare(len(a.CausedBy), len(b.CausedBy)), cmp.Compare(a.State, b.State), cmp.Compare(b.Severity.Rank(), a.Severity.Rank()))
	})
	return t.verdict, nil
}

func (t *trial) translate(from provider, scope string, objects []object) (model.Observation, error) {
	translator, err := t.Translator(string(from), scope)
	if err != nil {
		return model.Observation{}, err
	}
	return observe(translator, objects)
}

func observe(translator model.Translator, objects []object) (model.Observation, error) {
	for _, o := range objects {
		if err := translator.Apply(o.body, false); err != nil {
			if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
				err = fmt.Errorf("in the object that begins here, %s cannot be this %s", wrong.Field, wrong.Value)
			}
			return model.Observation{}, fmt.Errorf("%s: %s", o.where, model.Printable(err.Error()))
		}
	}
	seen := translator.Flush()
	seen.Synced = true
	return seen, nil
}

// withhold keeps a resource from being judged, if it lacks anything.
func (t *trial) withhold(r *model.Resource, l lack) {
	if l.why != "" {
		r.Unknown, t.lacks[r.ID] = l.why, l
	}
}

func (t *trial) note(text string) { t.verdict.Notes = append(t.verdict.Notes, text) }

func (t *trial) addGap(resource string, l lack) {
	i, known := t.gaps[l]
	if !known {
		i = len(t.verdict.Gaps)
		t.gaps[l], t.verdict.Gaps = i, append(t.verdict.Gaps, Gap{Why: l.why, Save: l.save})
	}
	gap := &t.verdict.Gaps[i]
	gap.Resources = append(gap.Resources, resource)
}

func (t *trial) record(a engine.Assessment) {
	r := a.Resource
	if a.Standing == engine.Unknown {
		t.addGap(r.Kind+" "+r.Name, cmp.Or(t.lacks[r.ID], lack{why: a.Why}))
		return
	}
	t.verdict.Judged++
	for _, f := range a.Notes {
		t.note("may be deliberate: " + f.Summary + "; " + f.Cause.Message)
	}
}

// hostedClusters returns the clusters that the clouds' objects belong to.
func (t *trial) hostedClusters() []string {
	names := map[string]bool{}
	for _, seen := range t.seen {
		for _, r := range seen.Resources {
			if r.Nodes != nil {
				names[strings.TrimPrefix(r.Nodes.Cluster, "k8s://")] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(names))
}
