package main

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/watcherd/watcherd/internal/daemon"
	"github.com/watcherd/watcherd/internal/input"
	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/timeline"
)

func replayCommand(c *common) *cobra.Command {
	var configPath string
	var settle time.Duration
	var onlyRollouts bool
	cmd := &cobra.Command{
		Use:   "replay FILE...",
		Short: "Run timelines on a virtual clock, and print what would have been reported",
		Long: `Runs timelines, such as "watcherd run --record" writes, through the same code as live data.
Several files are merged by time, and - is standard input. Nothing is sent or stored.`,
		Args: needs("at least one timeline file, or - for standard input"),
		RunE: func(cmd *cobra.Command, args []string) error {
			cfg, err := loadConfig(configPath)
			if err != nil {
				return err
			}
			c.logWarnings(cfg)
			if settle < 0 {
				return errors.New("--settle cannot be negative")
			}
			var timelines []timeline.File
			opener := &files{cmd: cmd}
			for _, name := range args {
				content, err := opener.open(name, input.Options{Rewind: true})
				if err != nil {
					return err
				}
				defer content.Close()
				timelines = append(timelines, timeline.File{Name: content.Name(), Content: content})
			}
			printer, told, survey := c.printer(cmd), 0, cfg.NewSurvey()
			rollouts := replayedRollouts{places: map[string]int{}}
			var observed func(time.Time, model.Observation)
			if survey.Needed() {
				observed = func(_ time.Time, o model.Observation) { survey.SeeAll(o) }
			}
			err = daemon.Replay(cmd.Context(), timelines, daemon.ReplayOptions{Config: cfg, Settle: settle, Observed: observed, Logger: c.logger, Output: func(batch model.Batch) error {
				for _, reject := range batch.Rejects {
					c.logger.Warn("set aside malformed input", "where", reject.Where, "reason", reject.Reason)
				}
				if onlyRollouts {
					rollouts.update(batch.Rollouts)
					return nil
				}
				for _, transition := range batch.Transitions {
					told++
					if err := printer.Transition(transition); err != nil {
						return err
					}
				}
				return nil
			}})
			if err != nil {
				return err
			}
			daemon.WarnUnmatched(c.logger, survey)
			if onlyRollouts {
				return printRollouts(cmd, c, rollouts.records)
			}
			if told == 0 && !c.json() {
				cmd.PrintErrln("Nothing would have been reported.")
			}
			return nil
		},
	}
	cmd.Flags().StringVarP(&configPath, "config", "c", "", "take graces, policies, rules, filters and cluster names from this `file`")
	cmd.Flags().DurationVar(&settle, "settle", time.Hour, "how long the clock runs on after the last line")
	cmd.Flags().BoolVar(&onlyRollouts, "rollouts", false, "print each rollout and its outcome, in place of the findings")
	return cmd
}
