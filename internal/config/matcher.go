package config

import (
	"fmt"
	"slices"

	"github.com/watcherd/watcherd/detectors"
	"github.com/watcherd/watcherd/model"
)

func (r *report) matcher(key string, m model.Matcher) {
	if err := m.Validate(); err != nil {
		r.add(key, err.Error())
	}
	if m.Detector != "" && !slices.ContainsFunc(detectors.All(), func(d detectors.Detector) bool { return model.Glob(m.Detector, d.Name) }) {
		r.add(key+".detector", fmt.Sprintf("%q matches no detector; `watcherd explain` lists them", m.Detector))
	}
}
