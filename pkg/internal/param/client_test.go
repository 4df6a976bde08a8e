package param

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAClientMaySendBackWhatItWasTold(t *testing.T) {
	told := Values{}.ForClient()
	echoed := map[string]any{}
	for name, v := range told {
		if n, ok := v.(int); ok {
			v = strconv.FormatFloat(float64(n), 'g', -1, 64)
		}
		echoed[name] = v
	}
	require.Equal(t, "2.147483647e+09", echoed["CLIENT_STAGE_ARRAY_BINDING_THRESHOLD"])
	checked, err := FromClient(echoed)
	require.NoError(t, err)
	require.Equal(t, told, Values(checked).ForClient())

	_, err = FromClient(map[string]any{"LOCK_TIMEOUT": "1.25e+01"})
	require.ErrorContains(t, err, "expected a whole number")
}
