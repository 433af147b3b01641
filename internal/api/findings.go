package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/watcherd/watcherd/detectors"
	"github.com/watcherd/watcherd/model"
)

// FindingReport is all that is known of one finding.
type FindingReport struct {
	model.FindingDetail
	Acknowledgement *model.Acknowledgement `json:"acknowledgement,omitempty" doc:"The one that stands for the finding; once it has resolved, the last that it had."`
	Silence         *model.Silence         `json:"silence,omitempty" doc:"The longest silence that now covers the finding."`
}

type findingsRequest struct {
	State     []string  `query:"state" enum:"pending,firing,resolved" doc:"One state or several."`
	Detector  string    `query:"detector" maxLength:"100" doc:"A detector's name."`
	Severity  string    `query:"severity" enum:"critical,warning,info"`
	Resource  string    `query:"resource" maxLength:"2000" doc:"A prefix of the resource's id."`
	Namespace string    `query:"namespace" maxLength:"63" doc:"A Kubernetes namespace, in any cluster."`
	Actor     string    `query:"actor" maxLength:"500" doc:"Who made the change."`
	Since     time.Time `query:"since" doc:"Keeps the findings that began at or after this time."`
	Text      string    `query:"q" maxLength:"500" doc:"Words to find in the summary, cause, fix, resource, detector, id or change."`
	Limit     int       `query:"limit" minimum:"1" maximum:"1000" default:"100"`
	Cursor    string    `query:"cursor" maxLength:"500" doc:"The next_cursor of the page before."`

	Installation string `query:"installation" maxLength:"100" doc:"One of the installations that share the database."`

	states []model.State
}

// Resolve implements [huma.Resolver]. huma reads either state=a,b or state=a&state=b; callers send both.
func (r *findingsRequest) Resolve(ctx huma.Context) []error {
	if repeated := refuseRepeats(ctx, "state"); repeated != nil {
		return repeated
	}
	address := ctx.URL()
	given := strings.Split(strings.Join(address.Query()["state"], ","), ",")
	for _, state := range []model.State{model.Pending, model.Firing, model.Resolved} {
		if slices.Contains(given, string(state)) {
			r.states = append(r.states, state)
		}
	}
	for _, state := range given {
		if state != "" && !slices.Contains(r.states, model.State(state)) && !slices.Contains(r.State, state) {
			return []error{&huma.ErrorDetail{Location: "query.state", Message: "expected pending, firing or resolved"}}
		}
	}
	return nil
}

// refuseRepeats refuses a parameter that is given twice, unless it is the one that takes several.
// huma would keep the first, and a list of criticals would pass for one of warnings too.
func refuseRepeats(ctx huma.Context, several string) []error {
	address := ctx.URL()
	for key, values := range address.Query() {
		if key != several && len(values) > 1 {
			return []error{&huma.ErrorDetail{Location: "query." + model.Clip(key, 40), Message: "expected one value"}}
		}
	}
	return nil
}

type idRequest struct {
	ID string `path:"id" maxLength:"200"`
}

type changesRequest struct {
	Resource string `query:"resource" required:"true" maxLength:"2000" doc:"The resource's whole id."`
	Limit    int    `query:"limit" minimum:"1" maximum:"1000" default:"100"`
}

type limitRequest struct {
	Limit int `query:"limit" minimum:"1" maximum:"1000" default:"100"`
}

func (s server) addFindings(routes huma.API) {
	route(s, routes, huma.Operation{
		OperationID: "list-findings", Method: http.MethodGet, Path: "/api/v1/findings", Summary: "List findings, newest first",
	}, s.listFindings)
	route(s, routes, huma.Operation{
		OperationID: "get-finding", Method: http.MethodGet, Path: "/api/v1/findings/{id}",
		Summary: "Get a finding with its history and the findings that it causes",
	}, s.getFinding)
	route(s, routes, huma.Operation{
		OperationID: "list-changes", Method: http.MethodGet, Path: "/api/v1/changes", Summary: "List the changes to a resource, newest first",
	}, s.listChanges)
}

// checkDetector refuses a name or pattern that fits no detector, since a typo
// must not read as "all is well", or as a silence. The error is [model.ErrInvalid].
func checkDetector(pattern string) error {
	var names []string
	for _, detector := range detectors.All() {
		if pattern == "" || model.Glob(pattern, detector.Name) {
			return nil
		}
		names = append(names, detector.Name)
	}
	return fmt.Errorf("%w: no detector is called %q; there are %s", model.ErrInvalid, model.Clip(pattern, 40), strings.Join(names, ", "))
}

func (s server) listFindings(ctx context.Context, r *findingsRequest) (model.Page, error) {
	if strings.Contains(r.Detector, "*") {
		return model.Page{}, fmt.Errorf("%w: detector is a name, not a pattern", model.ErrInvalid)
	}
	if err := checkDetector(r.Detector); err != nil {
		return model.Page{}, err
	}
	return s.Store.Findings(ctx, model.Query{
		States: r.states, Detector: strings.ToLower(r.Detector), Severity: model.Severity(r.Severity),
		Resource: r.Resource, Namespace: r.Namespace, Actor: r.Actor, Since: r.Since, Text: r.Text, Limit: r.Limit, Cursor: r.Cursor,
		Installation: r.Installation,
	})
}

func (s server) getFinding(ctx context.Context, r *idRequest) (FindingReport, error) {
	report, _, err := ReadFinding(ctx, s.Store, r.ID, s.Now())
	return report, err
}

// ReadFinding also returns the finding's alert, which is empty while it is pending.
func ReadFinding(ctx context.Context, store Store, id string, now time.Time) (report FindingReport, alert model.Alert, err error) {
	if report.FindingDetail, err = store.Finding(ctx, id); err != nil {
		return report, alert, err
	}
	if alert, err = store.Alert(ctx, report.Incident); err != nil && !errors.Is(err, model.ErrNotFound) {
		return report, alert, err
	}
	if report.State != model.Resolved {
		report.Acknowledgement = alert.Acknowledging(report.Finding)
	} else if all := report.Acknowledgements; len(all) > 0 {
		report.Acknowledgement = &all[len(all)-1]
	}
	silences, err := store.Silences(ctx, now)
	report.Silence = model.Silencing(slices.DeleteFunc(silences, func(s model.Silence) bool { return !s.Active(now) }), report.Finding)
	return report, alert, err
}

func (s server) listChanges(ctx context.Context, r *changesRequest) (List[model.Change], error) {
	return listOf(s.Store.Changes(ctx, r.Resource, r.Limit))
}
