package config

import (
	"errors"
	"fmt"
	"strings"
	"time"
	// Time zones must work in an image that has no zone files.
	_ "time/tzdata"

	"github.com/robfig/cron/v3"
)

// Schedule is a cron expression, such as "17 * * * *" or "@every 1m".
type Schedule string

// Parse refuses what the cron library would panic on, or accept and never run as written.
func (s Schedule) Parse() (cron.Schedule, error) {
	spec := strings.TrimSpace(string(s))
	if (strings.HasPrefix(spec, "TZ=") || strings.HasPrefix(spec, "CRON_TZ=")) && !strings.Contains(spec, " ") {
		return nil, errors.New("has a time zone and no schedule after it")
	}
	if _, interval, found := strings.Cut(spec, "@every "); found {
		if every, err := time.ParseDuration(interval); err == nil && every < time.Second {
			return nil, errors.New("must not run more often than once a second")
		}
	}
	schedule, err := cron.ParseStandard(spec)
	if err != nil {
		return nil, fmt.Errorf(`is not a cron schedule such as "17 * * * *" or "@every 1m": %w`, err)
	}
	if leapYear := time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC); schedule.Next(leapYear).IsZero() {
		return nil, errors.New("names a date that never comes")
	}
	return schedule, nil
}
