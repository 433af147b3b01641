package render

import (
	"slices"

	"github.com/watcherd/watcherd/detectors"
	"github.com/watcherd/watcherd/model"
)

// Recovered reports whether a finding was resolved by being seen to work.
func Recovered(f model.Finding) bool {
	return f.State == model.Resolved && f.ReplacedBy == "" && f.Cause.Code != model.CodeNoLongerWatched
}

// Standing is a finding's state in words. It does not call resolved what did not recover.
func Standing(f model.Finding) string {
	switch {
	case f.State != model.Resolved || Recovered(f):
		return string(f.State)
	case f.ReplacedBy == "":
		return "unwatched"
	case hasLaterStage(f.Detector):
		return "worsened"
	}
	return "replaced"
}

// hasLaterStage reports whether a detector's family has a worse one.
func hasLaterStage(name string) bool {
	all := detectors.All()
	i := slices.IndexFunc(all, func(d detectors.Detector) bool { return d.Name == name })
	return i >= 0 && slices.ContainsFunc(all[i+1:], func(d detectors.Detector) bool { return d.Family == all[i].Family })
}
