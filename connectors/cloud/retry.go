package cloud

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// Every outgoing call gets a few quick tries, since a user is waiting.
const (
	MaxAttempts = 4
	firstPause  = 100 * time.Millisecond
	// maxRetryAfter is the longest wait that a service may ask for. A longer one fails the call.
	maxRetryAfter = 10 * time.Second
)

// DefaultStallTimeout is how long a service may send nothing before a try is given up.
const DefaultStallTimeout = 15 * time.Second

// backOff returns the pause after some failed attempts, given the header of the last one's reply, if any.
func backOff(attempts int, reply http.Header) (pause time.Duration, worthWaiting bool) {
	pause = firstPause << min(max(attempts-1, 0), MaxAttempts)
	pause -= rand.N(pause / 2)
	asked := reply.Get("Retry-After")
	if seconds, err := strconv.ParseInt(asked, 10, 32); err == nil {
		pause = max(pause, time.Duration(seconds)*time.Second)
	} else if at, err := http.ParseTime(asked); err == nil {
		pause = max(pause, time.Until(at))
	}
	return pause, pause <= maxRetryAfter
}

// Pause waits after some failed attempts, for at least as long as the last reply's
// header asks. It reports whether to make another.
func Pause(ctx context.Context, attempts int, reply http.Header) bool {
	pause, worthWaiting := backOff(attempts, reply)
	if attempts >= MaxAttempts || !worthWaiting {
		return false
	}
	select {
	case <-time.After(pause):
		return true
	case <-ctx.Done():
		return false
	}
}

// Retryer gives an AWS client the policy of Pause.
func Retryer() aws.Retryer {
	return retry.NewStandard(func(o *retry.StandardOptions) {
		o.MaxAttempts, o.RateLimiter = MaxAttempts, ratelimit.None
		o.Retryables = append(o.Retryables,
			retry.IsErrorRetryableFunc(func(err error) aws.Ternary {
				var reply interface{ HTTPStatusCode() int }
				if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, errStalled) || errors.Is(err, errUnanswered) ||
					errors.As(err, &reply) && (reply.HTTPStatusCode() == http.StatusTooManyRequests || reply.HTTPStatusCode() >= 500) {
					return aws.TrueTernary
				}
				return aws.UnknownTernary
			}))
		o.Backoff = retry.BackoffDelayerFunc(func(attempts int, err error) (time.Duration, error) {
			var header http.Header
			if failed, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && failed.Response != nil && failed.Response.Response != nil {
				header = failed.Response.Header
			}
			if pause, worthWaiting := backOff(attempts, header); worthWaiting {
				return pause, nil
			}
			return 0, err
		})
	})
}
