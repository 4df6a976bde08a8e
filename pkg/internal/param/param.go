// Package param declares Snowflake's parameters and holds their values. It is internal to Firn.
package param

import (
	"fmt"
	"maps"
	"strconv"
	"strings"

	"github.com/firn-sql/firn/pkg/internal/option"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// Reach says whether clients are told a parameter's value.
type Reach uint8

// The reaches.
const (
	Kept Reach = iota
	Sent
	SentIfSet
)

// Parameter declares one parameter.
type Parameter struct {
	option.Spec
	Reach       Reach
	Description string
}

// TypeName is the parameter's type as SHOW PARAMETERS spells it.
func (p Parameter) TypeName() string {
	switch p.Type {
	case option.Bool:
		return "BOOLEAN"
	case option.Int:
		return "NUMBER"
	}
	return "STRING"
}

// Options returns parameters as the options of a statement.
func Options(parameters []Parameter) option.Table {
	table := make(option.Table, len(parameters))
	for i, p := range parameters {
		table[i] = p.Spec
	}
	return table
}

var sessionOptions = func() map[string]*option.Spec {
	byName := map[string]*option.Spec{}
	for _, p := range Session {
		byName[p.Name] = &p.Spec
	}
	return byName
}()

// FromClient checks the parameters of a login or a request. Drivers add private
// ones of their own, so a name that is not a parameter is passed over.
func FromClient(sent map[string]any) (map[string]string, error) {
	checked := map[string]string{}
	for name, v := range sent {
		spec := sessionOptions[strings.ToUpper(name)]
		if spec == nil || v == nil {
			continue
		}
		text := fmt.Sprint(v)
		// A pool of gosnowflake 1 logs in with what its earlier sessions were told, and prints large numbers with an exponent.
		if number, err := strconv.ParseFloat(text, 64); err == nil && spec.Type == option.Int && strings.Contains(text, "e+") {
			text = strconv.FormatFloat(number, 'f', -1, 64)
		}
		parsed, err := spec.Parse(text)
		if err != nil {
			return nil, err
		}
		checked[spec.Name] = parsed
	}
	return checked, nil
}

// Values is the session parameters that were set. The rest have their defaults.
type Values map[string]string

// Merge returns the values that layers give, each overriding those before it.
func Merge(layers ...map[string]string) Values {
	merged := Values{}
	for _, layer := range layers {
		maps.Copy(merged, layer)
	}
	return merged
}

// Text returns a parameter's value. It panics for a name that Session does not declare.
func (v Values) Text(name string) string {
	// AUTO, the default of every input format, also puts an output format back to its default.
	if text, ok := v[name]; ok && (!strings.HasSuffix(name, "_FORMAT") || !strings.EqualFold(text, "AUTO")) {
		return text
	}
	return sessionOptions[name].Default
}

// Bool returns a BOOLEAN parameter.
func (v Values) Bool(name string) bool { return v.Text(name) == "true" }

// Int returns a NUMBER parameter.
func (v Values) Int(name string) int {
	n, _ := strconv.Atoi(v.Text(name))
	return n
}

// ForClient returns the parameters that a client is told, with their JSON types.
func (v Values) ForClient() map[string]any {
	sent := make(map[string]any, len(Session))
	for _, p := range Session {
		_, set := v[p.Name]
		switch {
		case p.Reach == Kept || p.Reach == SentIfSet && !set:
		case p.Type == option.Bool:
			sent[p.Name] = v.Bool(p.Name)
		case p.Type == option.Int:
			sent[p.Name] = v.Int(p.Name)
		default:
			sent[p.Name] = v.Text(p.Name)
		}
	}
	return sent
}

// Settings returns the parameters that decide how values are read and printed.
func (v Values) Settings() *value.Settings {
	settings := *value.DefaultSettings()
	// The zone was loaded when it was set. Should it since have gone, the default stands.
	if zone, err := value.LoadZone(v.Text("TIMEZONE")); err == nil {
		settings.Zone = zone
	}
	settings.TimestampKind = map[string]types.Kind{
		"TIMESTAMP_NTZ": types.TimestampNTZ, "TIMESTAMP_LTZ": types.TimestampLTZ, "TIMESTAMP_TZ": types.TimestampTZ,
	}[v.Text("TIMESTAMP_TYPE_MAPPING")]
	settings.DateInput, settings.DateOutput = v.Text("DATE_INPUT_FORMAT"), v.Text("DATE_OUTPUT_FORMAT")
	settings.TimeInput, settings.TimeOutput = v.Text("TIME_INPUT_FORMAT"), v.Text("TIME_OUTPUT_FORMAT")
	settings.BinaryInput, settings.BinaryOutput = v.Text("BINARY_INPUT_FORMAT"), v.Text("BINARY_OUTPUT_FORMAT")
	settings.TimestampInput = v.Text("TIMESTAMP_INPUT_FORMAT")
	settings.NTZOutput = v.timestampOutput("TIMESTAMP_NTZ_OUTPUT_FORMAT")
	settings.LTZOutput = v.timestampOutput("TIMESTAMP_LTZ_OUTPUT_FORMAT")
	settings.TZOutput = v.timestampOutput("TIMESTAMP_TZ_OUTPUT_FORMAT")
	settings.TwoDigitCenturyStart = v.Int("TWO_DIGIT_CENTURY_START")
	settings.WeekStart, settings.WeekOfYearPolicy = v.Int("WEEK_START"), v.Int("WEEK_OF_YEAR_POLICY")
	settings.JSONIndent = v.Int("JSON_INDENT")
	settings.DayIs24Hours = v.Bool("TIMESTAMP_DAY_IS_ALWAYS_24H")
	return &settings
}

func (v Values) timestampOutput(name string) string {
	if format := v.Text(name); format != "" {
		return format
	}
	return v.Text("TIMESTAMP_OUTPUT_FORMAT")
}
