package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/watcherd/watcherd/internal/config"
)

// needs accepts one or more arguments, none of them empty, and says what they are.
func needs(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 || slices.Contains(args, "") {
			return fmt.Errorf("%s needs %s", strings.TrimPrefix(cmd.CommandPath(), "watcherd "), what)
		}
		return nil
	}
}

// parseMoment reads a time, a date or an age. No text is the zero time.
func parseMoment(flag, text string, now time.Time, zone *time.Location) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if age, err := config.ParseDuration(text); err == nil && age >= 0 {
		return now.Add(-age), nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if moment, err := time.ParseInLocation(layout, strings.Replace(text, " ", "T", 1), zone); err == nil {
			return moment, nil
		}
	}
	return time.Time{}, fmt.Errorf("%s is a time such as 2026-03-02T10:00:00Z, a date, or a duration such as 90m or 7d, not %q", flag, text)
}
