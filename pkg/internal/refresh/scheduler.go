// Package refresh runs recurring jobs in the background, with jitter, bounded
// concurrency and back-off. It is internal to Firn.
package refresh

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"
)

// maxBackOff is the longest that failures stretch a shorter interval.
const maxBackOff = 5 * time.Minute

// Job is work that recurs. Runs of one job never overlap.
type Job struct {
	Interval time.Duration
	// Pool names the jobs that share a limit on concurrency, so that a slow service holds up only its own.
	Pool int64
	// Immediate makes the first run start at once, not after an interval.
	Immediate bool
	// Run does the work. Each error in a row doubles the wait for the next run, up to eight intervals.
	Run func(ctx context.Context) error
}

// Scheduler runs jobs, each known by a key. It is safe for concurrent use.
type Scheduler[K comparable] struct {
	concurrency int
	failed      func(key K, err error)
	running     sync.WaitGroup

	mu     sync.Mutex
	jobs   map[K]*scheduled
	pools  map[int64]chan struct{}
	closed bool
}

type scheduled struct {
	interval time.Duration
	// removed jobs are listed until they have ended, so that a successor waits for them.
	removed bool
	cancel  context.CancelFunc
	done    chan struct{}
}

// New returns a scheduler that runs at most concurrency jobs of a pool at a time, and tells failed of each error.
func New[K comparable](concurrency int, failed func(key K, err error)) *Scheduler[K] {
	return &Scheduler[K]{concurrency: concurrency, failed: failed, jobs: map[K]*scheduled{}, pools: map[int64]chan struct{}{}}
}

// Set makes jobs the whole schedule. A job whose key and interval stay the same carries on undisturbed.
func (s *Scheduler[K]) Set(jobs map[K]Job) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, old := range s.jobs {
		if _, kept := jobs[key]; !kept {
			old.cancel()
			old.removed = true
		}
	}
	for key, job := range jobs {
		old := s.jobs[key]
		if s.closed || old != nil && !old.removed && old.interval == job.Interval {
			continue
		}
		ctx, cancel := context.WithCancel(context.Background())
		next := &scheduled{interval: job.Interval, cancel: cancel, done: make(chan struct{})}
		s.jobs[key] = next
		if s.pools[job.Pool] == nil {
			s.pools[job.Pool] = make(chan struct{}, s.concurrency)
		}
		slots := s.pools[job.Pool]
		s.running.Go(func() {
			defer s.ended(key, next)
			if old != nil {
				old.cancel()
				<-old.done
			}
			s.loop(ctx, key, job, slots)
		})
	}
}

func (s *Scheduler[K]) ended(key K, job *scheduled) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.jobs[key] == job {
		delete(s.jobs, key)
	}
	close(job.done)
}

// Close stops every job and waits for those that are running.
func (s *Scheduler[K]) Close() {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	s.Set(nil)
	s.running.Wait()
}

func (s *Scheduler[K]) loop(ctx context.Context, key K, job Job, slots chan struct{}) {
	wait := delay(job.Interval, 0)
	if job.Immediate {
		wait = 0
	}
	for failures := 0; ; wait = delay(job.Interval, failures) {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return
		}
		select {
		case slots <- struct{}{}:
		case <-ctx.Done():
			return
		}
		err := run(ctx, job)
		<-slots
		switch {
		case ctx.Err() != nil:
			return
		case err != nil:
			failures++
			s.failed(key, err)
		default:
			failures = 0
		}
	}
}

// run keeps one job's panic from ending the server.
func run(ctx context.Context, job Job) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("panic: %v", r)
		}
	}()
	return job.Run(ctx)
}

// delay is up to a fifth short, so that jobs drift apart and none is later than its interval.
func delay(interval time.Duration, failures int) time.Duration {
	wait := max(interval, min(interval<<min(failures, 3), maxBackOff))
	return wait - rand.N(wait/5+1)
}
