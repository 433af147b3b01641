package providers

import (
	"github.com/watcherd/watcherd/internal/config"
	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/atlas"
)

func atlasProvider() provider {
	return provider{
		configured: func(s config.Sources) bool { return s.Atlas != nil },
		open:       openAtlas,
		formats: []format{
			{"atlas", func(_ config.Config, project string) model.Translator { return atlas.NewTranslator(project) }},
		},
	}
}

func openAtlas(o Options) (sources []Source, err error) {
	c := o.Config.Sources.Atlas
	for _, project := range c.Projects {
		source, err := atlas.New(atlas.Options{
			Project: project, ClientID: c.ClientID, ClientSecret: string(c.ClientSecret),
			PublicKey: c.PublicKey, PrivateKey: string(c.PrivateKey), BaseURL: c.Endpoint,
			Interval: o.interval(c.Interval), Recorder: o.Recorder, Logger: o.Logger,
		})
		if err != nil {
			return sources, o.Config.Locate("sources.atlas", err)
		}
		sources = append(sources, source)
	}
	return sources, nil
}
