package activitylog

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// DateOrder says how to read a date such as 3/2/2026.
type DateOrder string

// The orders.
const (
	MonthFirst DateOrder = "mdy"
	DayFirst   DateOrder = "dmy"
)

var (
	// ErrDateOrder ends a [Stream] that needs [StreamOptions.Order].
	ErrDateOrder = errors.New("the date may have the day or the month first")
	// ErrZone ends a [Stream] that needs [StreamOptions.Zone].
	ErrZone = errors.New("the times are local, in a zone that the file does not identify")
)

// dates reads the times of one log, which a browser or a spreadsheet may have
// written in its user's own way.
type dates struct {
	// order is empty until it is given, or a date shows it.
	order            DateOrder
	zone             *time.Location
	numeric, wrapped *regexp.Regexp
}

func newDates(order DateOrder, zone *time.Location) *dates {
	return &dates{
		order: order, zone: cmp.Or(zone, time.UTC),
		numeric: regexp.MustCompile(`^(\d{1,4})([-/.]) ?(\d\d?)[-/.] ?(\d{1,4})(?:T|[.,]? )(\d.*)$`),
		wrapped: regexp.MustCompile(`^/Date\((\d{1,13})(?:[-+]\d{4})?\)/$`),
	}
}

// reading is a time under each order. The two are equal unless it is ambiguous.
type reading struct {
	monthFirst, dayFirst time.Time
	text                 string
}

func (r reading) ambiguous() bool { return !r.monthFirst.Equal(r.dayFirst) }

func certain(t time.Time) reading { return reading{monthFirst: t.UTC(), dayFirst: t.UTC()} }

func (d *dates) read(value []byte) (reading, error) {
	var t time.Time
	if t.UnmarshalText(value) == nil {
		return certain(t), nil
	}
	const longest = 100
	if len(value) == 0 || len(value) > longest {
		return reading{}, errNoTime
	}
	// Browsers put a narrow no-break space before AM and PM.
	text := strings.Join(strings.Fields(string(value)), " ")
	if parts := d.numeric.FindStringSubmatch(text); parts != nil {
		return d.readNumeric(text, parts[1], parts[2], parts[3], parts[4], parts[5])
	}
	if parts := d.wrapped.FindStringSubmatch(text); parts != nil { // Windows PowerShell's JSON
		milliseconds, _ := strconv.ParseInt(parts[1], 10, 64)
		return certain(time.UnixMilli(milliseconds)), nil
	}
	withoutZoneName, _, _ := strings.Cut(text, " (")
	if t, err := time.Parse("Mon Jan 2 2006 15:04:05 GMT-0700", withoutZoneName); err == nil { // a browser's
		return certain(t), nil
	}
	return reading{}, unknownTime(text)
}

func unknownTime(text string) error {
	return fmt.Errorf("the time %q is in an unknown format; write it as 2026-03-02T10:00:00Z", text)
}

func (d *dates) readNumeric(text, a, separator, b, c, clock string) (reading, error) {
	var monthFirst, dayFirst time.Time
	switch {
	case len(a) == 4:
		monthFirst = d.date(a, b, c, clock)
		dayFirst = monthFirst
	case separator == ".":
		dayFirst = d.date(c, b, a, clock)
		monthFirst = dayFirst
	default:
		monthFirst, dayFirst = d.date(c, a, b, clock), d.date(c, b, a, clock)
	}
	shown, only := MonthFirst, monthFirst
	switch {
	case monthFirst.IsZero() && dayFirst.IsZero():
		return reading{}, unknownTime(text)
	case monthFirst.IsZero():
		shown, only = DayFirst, dayFirst
	case !dayFirst.IsZero():
		return reading{monthFirst, dayFirst, text}, nil
	}
	if d.order = cmp.Or(d.order, shown); d.order != shown {
		return reading{}, fmt.Errorf("the date %q is not in the order %s, as the others are taken to be", text, d.order)
	}
	return certain(only), nil
}

// date returns the zero time if there is no such date, or the clock cannot be read.
func (d *dates) date(year, month, day, clock string) time.Time {
	clock = strings.NewReplacer("A.M.", "AM", "P.M.", "PM", "UTC", "Z", "GMT", "Z", " ", "").Replace(strings.ToUpper(clock))
	for _, hours := range [...]string{"15:04:05", "3:04:05PM", "15:04", "3:04PM"} {
		for _, zone := range [...]string{"", "Z07:00", "Z0700", "Z07", "-0700Z"} {
			if t, err := time.ParseInLocation("2006-1-2 "+hours+zone, year+"-"+month+"-"+day+" "+clock, d.zone); err == nil {
				return t.UTC()
			}
		}
	}
	return time.Time{}
}
