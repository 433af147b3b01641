package spool_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/watcherd/watcherd/internal/spool"
)

// output takes an item for each value that it is sent, and fails with that value.
type output struct {
	*spool.Spool[int]
	results chan error
	written []int
	said    []string
}

func test(t *testing.T, limit int, body func(*testing.T, *output)) {
	synctest.Test(t, func(t *testing.T) {
		o := &output{results: make(chan error)}
		defer close(o.results)
		o.Spool = spool.New(spool.Options[int]{
			Write: func(item int) error {
				err, open := <-o.results
				if open && err == nil {
					o.written = append(o.written, item)
				}
				return err
			},
			Limit: limit, Size: func(int) int { return 1 },
			GapBegan: func(err error) { o.said = append(o.said, err.Error()) },
			GapEnded: func(gap spool.Gap[int]) {
				o.said = append(o.said, fmt.Sprint(gap.Count, ": ", gap.First, "-", gap.Last))
			},
		})
		body(t, o)
	})
}

func (o *output) add(first, last int) {
	for i := first; i <= last; i++ {
		o.Add(i)
	}
}

func (o *output) take(count int, result error) {
	for range count {
		o.results <- result
	}
	synctest.Wait()
}

func (o *output) expect(t *testing.T, written []int, said ...string) {
	t.Helper()
	if !slices.Equal(o.written, written) || !slices.Equal(o.said, said) {
		t.Errorf("wrote %v and said %q, want %v and %q", o.written, o.said, written, said)
	}
}

func TestAnUnreadOutputHasOneGapWhichIsReported(t *testing.T) {
	test(t, 3, func(t *testing.T, o *output) {
		o.add(1, 5)
		o.take(1, nil)
		o.add(6, 7)
		o.take(2, nil)
		o.add(8, 8)
		o.take(1, nil)
		o.Close(time.Second)
		o.expect(t, []int{1, 2, 3, 8}, spool.ErrUnread.Error(), "4: 4-7")
		if o.Skipped() != 4 {
			t.Errorf("%d were skipped", o.Skipped())
		}
	})
}

func TestAFailingOutputIsReportedOnceAndMayMend(t *testing.T) {
	test(t, 10, func(t *testing.T, o *output) {
		o.add(1, 5)
		o.take(4, errors.New("disk full"))
		o.take(1, nil)
		o.Close(time.Second)
		o.expect(t, []int{5}, "disk full", "4: 1-4")
	})
}

func TestCloseWaitsForASlowOutput(t *testing.T) {
	test(t, 10, func(t *testing.T, o *output) {
		o.add(1, 5)
		go func() {
			for range 5 {
				<-time.After(900 * time.Millisecond)
				o.results <- nil
			}
		}()
		if !o.Close(time.Second) {
			t.Error("it gave up")
		}
		o.expect(t, []int{1, 2, 3, 4, 5})
	})
}

func TestCloseGivesUpOnAnUnreadOutput(t *testing.T) {
	test(t, 3, func(t *testing.T, o *output) {
		o.add(1, 5)
		began := time.Now()
		if o.Close(time.Second) || time.Since(began) != time.Second {
			t.Errorf("it took %s, or says that all was written", time.Since(began))
		}
		o.Add(6)
		o.expect(t, nil, spool.ErrUnread.Error(), "5: 1-5")
	})
}
