package cloud

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestPausesDoubleAndObeyRetryAfter(t *testing.T) {
	for attempts, longest := range map[int]time.Duration{1: 100 * time.Millisecond, 2: 200 * time.Millisecond, 3: 400 * time.Millisecond} {
		pause, worthWaiting := backOff(attempts, nil)
		require.True(t, worthWaiting && longest/2 < pause && pause <= longest, "%v after %d attempts", pause, attempts)
	}
	pause, worthWaiting := backOff(1, http.Header{"Retry-After": {"10"}})
	require.True(t, worthWaiting && pause == 10*time.Second, pause)
	for _, tooLate := range []string{"11", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)} {
		_, worthWaiting = backOff(1, http.Header{"Retry-After": {tooLate}})
		require.False(t, worthWaiting, tooLate)
	}
}
