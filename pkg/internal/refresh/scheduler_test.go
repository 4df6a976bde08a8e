package refresh

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func ignore(int, error) {}

func TestFailuresBackOffAndSuccessResets(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var waits []time.Duration
		var failures atomic.Int32
		last := time.Now()
		s := New(1, func(int, error) { failures.Add(1) })
		s.Set(map[int]Job{1: {Interval: time.Second, Run: func(context.Context) error {
			waits, last = append(waits, time.Since(last)), time.Now()
			if len(waits) == 1 {
				panic("contained")
			} else if len(waits) <= 4 {
				return errors.New("down")
			}
			return nil
		}}})
		time.Sleep(time.Minute)
		s.Close()
		for i, most := range []float64{1, 2, 4, 8, 8, 1, 1} {
			require.LessOrEqual(t, waits[i].Seconds(), most)
			require.GreaterOrEqual(t, waits[i].Seconds(), most*4/5)
		}
		require.NotEqual(t, waits[5], waits[6], "jitter")
		require.EqualValues(t, 4, failures.Load())
	})
}

func TestConcurrencyIsBoundedAndCloseCancels(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var running atomic.Int32
		jobs := map[int]Job{}
		for key := range 10 {
			jobs[key] = Job{Interval: time.Hour, Pool: int64(key / 9), Immediate: true, Run: func(ctx context.Context) error {
				running.Add(1)
				defer running.Add(-1)
				<-ctx.Done()
				return ctx.Err()
			}}
		}
		s := New(3, ignore)
		s.Set(jobs)
		synctest.Wait()
		require.EqualValues(t, 3+1, running.Load(), "the full pool does not hold up the other")
		s.Close()
		require.Zero(t, running.Load())
	})
}

func TestSetDisturbsOnlyWhatChanged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var runs atomic.Int32
		every := func(interval time.Duration) map[int]Job {
			return map[int]Job{1: {Interval: interval, Run: func(context.Context) error {
				runs.Add(1)
				return nil
			}}}
		}
		s := New(1, ignore)
		defer s.Close()
		for range 11 {
			s.Set(every(10 * time.Second))
			time.Sleep(time.Second)
		}
		require.EqualValues(t, 1, runs.Load(), "setting the same job again must not put it off")
		s.Set(every(time.Second))
		time.Sleep(1100 * time.Millisecond)
		require.EqualValues(t, 2, runs.Load())
		s.Set(nil)
		time.Sleep(time.Hour)
		require.EqualValues(t, 2, runs.Load())
	})
}

func TestAJobThatComesBackWaitsForItsLastRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var runs atomic.Int32
		jobs := map[int]Job{1: {Interval: time.Hour, Immediate: true, Run: func(ctx context.Context) error {
			runs.Add(1)
			<-ctx.Done()
			time.Sleep(time.Second)
			return nil
		}}}
		s := New(2, ignore)
		defer s.Close()
		s.Set(jobs)
		synctest.Wait()
		s.Set(nil)
		s.Set(jobs)
		synctest.Wait()
		require.EqualValues(t, 1, runs.Load(), "the first run is still ending")
		time.Sleep(2 * time.Second)
		require.EqualValues(t, 2, runs.Load())
	})
}
