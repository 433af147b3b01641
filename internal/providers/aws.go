package providers

import (
	"fmt"

	"github.com/watcherd/watcherd/internal/config"
	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/aws"
)

func awsProvider() provider {
	return provider{
		configured: func(s config.Sources) bool { return len(s.AWS) > 0 },
		open:       openAWS,
		formats: []format{
			{"aws", func(c config.Config, account string) model.Translator {
				return aws.NewTranslator(account, clusterNames(c))
			}},
		},
	}
}

func openAWS(o Options) (sources []Source, err error) {
	for i, c := range o.Config.Sources.AWS {
		source, err := aws.New(aws.Options{
			Account: c.Account, Regions: c.Regions, Clusters: clusterNames(o.Config), Profile: c.Profile,
			AccessKeyID: c.AccessKeyID, SecretAccessKey: string(c.SecretAccessKey), Endpoint: c.Endpoint,
			Interval: o.interval(c.Interval), Recorder: o.Recorder, Logger: o.Logger,
		})
		if err != nil {
			return sources, o.Config.Locate(fmt.Sprintf("sources.aws[%d]", i), err)
		}
		sources = append(sources, source)
	}
	return sources, nil
}
