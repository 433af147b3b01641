package detectors

import (
	"slices"
	"time"

	"github.com/watcherd/watcherd/model"
)

// orNoticed names the caller from an index of changes, which is minutes ahead of the
// activity log. Once the log has the same operation, the log decides.
func orNoticed(in Input, guess *model.Attribution, onset Sighting, lookback time.Duration) *model.Attribution {
	for _, change := range slices.Backward(in.Noticed) {
		// The index may see a change a little after a read does.
		if age := onset.Time.Sub(change.Time); change.Began.Sub(onset.Time) > readMargin || age > max(lookback, in.readLag()) {
			continue
		}
		switch record := recordOf(in, change); {
		case record != nil && guess != nil && guess.Time.Equal(change.Began):
			return attribute(*record)
		case record == nil && (guess == nil || guess.Actor == "" || change.Began.Sub(guess.Time) > usualOperation):
			return attribute(change)
		}
		break
	}
	return guess
}

func recordOf(in Input, noticed model.Change) *model.Change {
	i := slices.IndexFunc(in.Changes, func(c model.Change) bool { return c.CorrelationID != "" && c.CorrelationID == noticed.CorrelationID })
	if i < 0 {
		return nil
	}
	return &in.Changes[i]
}

// withNoticedDiff adds what the index says that the same operation altered.
func withNoticedDiff(in Input, who *model.Attribution) *model.Attribution {
	for _, change := range slices.Backward(in.Noticed) {
		if who == nil || who.Diff != nil {
			break
		}
		record := recordOf(in, change)
		if record != nil && record.Began.Equal(who.Time) || change.Actor == who.Actor && change.Began.Sub(who.Time).Abs() <= readMargin {
			described := *who
			described.Diff = change.Diff
			who = &described
		}
	}
	return who
}
