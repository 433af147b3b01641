package providers

import (
	"fmt"
	"strings"

	"github.com/watcherd/watcherd/internal/config"
	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/pipeline"
)

// format is one kind of timeline line.
type format struct {
	// source is the line's "source".
	source string
	// translator takes the line's "scope".
	translator func(c config.Config, scope string) model.Translator
}

// Translators returns the function that makes the translator for a timeline's source and scope.
func Translators(c config.Config) func(source, scope string) (model.Translator, error) {
	return func(source, scope string) (model.Translator, error) {
		// Deployment reports are posted to the API, so they have no row and no scope.
		if source == "pipeline" {
			return pipeline.NewTranslator(), nil
		}
		var known []string
		for _, p := range table() {
			for _, f := range p.formats {
				switch {
				case f.source != source:
					known = append(known, f.source)
				case scope == "":
					return nil, fmt.Errorf(`the %s line has no "scope"`, source)
				default:
					return f.translator(c, scope), nil
				}
			}
		}
		return nil, fmt.Errorf("source %q is not one of %s and pipeline", source, strings.Join(known, ", "))
	}
}

// SurveyedTranslators are [Translators] that also show a survey all that they make.
func SurveyedTranslators(c config.Config, survey *config.Survey) func(source, scope string) (model.Translator, error) {
	translators := Translators(c)
	return func(source, scope string) (model.Translator, error) {
		translator, err := translators(source, scope)
		if err != nil || !survey.Needed() {
			return translator, err
		}
		if withholder, ok := translator.(model.Withholder); ok {
			return struct {
				surveyed
				model.Withholder
			}{surveyed{translator, survey}, withholder}, nil
		}
		return surveyed{translator, survey}, nil
	}
}

type surveyed struct {
	model.Translator
	survey *config.Survey
}

func (s surveyed) Flush() model.Observation {
	o := s.Translator.Flush()
	s.survey.SeeAll(o)
	return o
}
