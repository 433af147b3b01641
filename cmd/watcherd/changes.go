package main

import (
	"bufio"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // --time-zone must work on Windows, and in an image with no files.

	"github.com/spf13/cobra"

	"github.com/watcherd/watcherd/internal/input"
	"github.com/watcherd/watcherd/internal/render"
	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/azure/activitylog"
	"github.com/watcherd/watcherd/util/english"
)

type changesFlags struct {
	resource, actor, operation string
	statuses                   []string
	since, until               string
	dateOrder, timeZone        string
}

func changesCommand(c *common) *cobra.Command {
	var flags changesFlags
	cmd := &cobra.Command{
		Use:   "changes FILE...",
		Short: "Print who changed what, from saved Azure activity logs",
		Long: `Prints the writes, deletes and actions in saved Azure activity logs, one for each record, in
the files' order. It reads JSON of any shape and CSV, of any length; - is standard input.
A record that cannot be read is named, the rest are printed, and the exit status is 2.`,
		Example: `  az monitor activity-log list --offset 1d --max-events 10000 | watcherd changes -
  watcherd changes --resource loadBalancers/lb-orders --status succeeded PT1H.json.gz`,
		Args: needs("at least one activity log, or - for standard input"),
		RunE: func(cmd *cobra.Command, args []string) error { return printChanges(cmd, c, flags, args) },
	}
	f := cmd.Flags()
	f.StringVar(&flags.resource, "resource", "", "keep the changes whose resource id has this `text`, in any case")
	f.StringVar(&flags.actor, "actor", "", "keep the changes whose actor has this `text`")
	f.StringVar(&flags.operation, "operation", "", "keep the changes whose operation has this `text`, such as delete")
	f.StringSliceVar(&flags.statuses, "status", nil, "keep these `statuses`: started, accepted, succeeded, failed, canceled")
	f.StringVar(&flags.since, "since", "", "keep the changes from this `time` on: 2026-03-02T10:00:00Z, 2026-03-02, or an age such as 90m or 7d")
	f.StringVar(&flags.until, "until", "", "keep the changes before this `time`")
	f.StringVar(&flags.dateOrder, "date-order", "", "the `order` of dates such as 3/2/2026: mdy or dmy (default: as the log's other dates show)")
	f.StringVar(&flags.timeZone, "time-zone", "", "the `zone` of times that name none, such as Europe/Berlin (default UTC)")
	return cmd
}

// maxTold is how many unreadable records are named. The rest are counted.
const maxTold = 20

func printChanges(cmd *cobra.Command, c *common, flags changesFlags, names []string) error {
	options, keep, err := flags.parse(time.Now())
	if err != nil {
		return err
	}
	out := bufio.NewWriter(cmd.OutOrStdout())
	table, opener := render.NewChanges(out, render.Format(c.output)), &files{cmd: cmd}
	var records, changes, printed, bad int
	titled := false
	options.Note = opener.tell
	options.Bad = func(err error) {
		if bad++; bad <= maxTold {
			opener.tell(err.Error())
		}
	}
	options.Change = func(r activitylog.Record) error {
		changes++
		titled = titled || strings.Contains(r.Operation, " ")
		if err := cmd.Context().Err(); err != nil || !keep(r) {
			return err
		}
		printed++
		return table.Print(render.Change{
			Time: r.Time, Resource: r.ResourceID, Operation: r.Operation, Reported: r.Status,
			Actor: r.Actor, CorrelationID: r.CorrelationID, Error: r.Error,
		})
	}
	for i := 0; i < len(names) && err == nil; i++ {
		var seen int
		seen, err = streamLog(opener, names[i], options)
		records += seen
	}
	if err = errors.Join(err, table.Flush(), out.Flush()); err != nil {
		return err
	}
	if titled && flags.operation != "" {
		opener.tell(`This log gives titles such as "create or update load balancer" for operations, and --operation looks in those.`)
	}
	switch {
	case bad > 0:
		return fmt.Errorf("%s of the log could not be read", english.Count(bad, "part"))
	case opener.holdFailure:
		return errors.New("the command that saved the log reported an error, so changes may be missing")
	case changes == 0:
		opener.tell("No write, delete or action in " + english.Count(records, "record") + ".")
	case printed == 0:
		opener.tell("The filters keep none of " + english.Count(changes, "change") + ".")
	}
	return nil
}

func streamLog(opener *files, name string, options activitylog.StreamOptions) (int, error) {
	file, err := opener.open(name, input.Options{})
	if err != nil {
		return 0, err
	}
	defer file.Close()
	options.Name = file.Name()
	records, err := activitylog.Stream(file, options)
	switch {
	case errors.Is(err, activitylog.ErrDateOrder):
		err = fmt.Errorf("%w; give --date-order mdy or --date-order dmy", err)
	case errors.Is(err, activitylog.ErrZone):
		err = fmt.Errorf("%w; give --time-zone, or export the times in UTC", err)
	}
	return records, err
}

func (f changesFlags) parse(now time.Time) (options activitylog.StreamOptions, keep func(activitylog.Record) bool, err error) {
	options.Order = activitylog.DateOrder(strings.ToLower(f.dateOrder))
	if !slices.Contains([]activitylog.DateOrder{"", activitylog.MonthFirst, activitylog.DayFirst}, options.Order) {
		return options, nil, fmt.Errorf("--date-order is mdy or dmy, not %q", f.dateOrder)
	}
	zone, err := time.LoadLocation(f.timeZone)
	if err != nil {
		return options, nil, fmt.Errorf("--time-zone is a name such as UTC or Europe/Berlin, not %q", f.timeZone)
	} else if f.timeZone != "" {
		options.Zone = zone
	}
	var statuses []model.Status
	for _, name := range f.statuses {
		status := model.Status(strings.ToLower(strings.TrimSpace(name)))
		if !status.Final() && status != model.Started && status != model.Accepted {
			return options, nil, fmt.Errorf("--status is started, accepted, succeeded, failed or canceled, not %q", name)
		}
		statuses = append(statuses, status)
	}
	since, sinceError := parseMoment("--since", f.since, now, zone)
	until, untilError := parseMoment("--until", f.until, now, zone)
	if err := errors.Join(sinceError, untilError); err != nil {
		return options, nil, err
	} else if !until.IsZero() && !since.Before(until) {
		return options, nil, errors.New("--since must be before --until")
	}
	has := func(text, part string) bool {
		return part == "" || strings.Contains(strings.ToLower(text), strings.ToLower(part))
	}
	return options, func(r activitylog.Record) bool {
		return has(r.ResourceID, f.resource) && has(r.Actor, f.actor) && has(r.Operation, f.operation) &&
			(statuses == nil || slices.Contains(statuses, r.Status)) &&
			!r.Time.Before(since) && (until.IsZero() || r.Time.Before(until))
	}, nil
}
