package value

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
)

func TestNumberModelPrints(t *testing.T) {
	for _, c := range []struct{ number, format, want string }{
		{"58", "99", " 58"}, {"-3", "99", " -3"}, {"58", "S99", "+58"}, {"-3", "S99", " -3"}, {"-3", "99S", " 3-"},
		{"58", "MI99", " 58"}, {"-3", "MI99", "- 3"}, {"58", "99MI", "58 "}, {"58", "$99", " $58"}, {"-3", "$99", " -$3"},
		{"-3", "FM99", "-3"}, {"3", "FM99", "3"}, {"3", "0999", " 0003"}, {"3", "9909", "   03"},
		{"4.5", "999,999.999", "       4.5  "}, {"4.5", "S000,000.000", "+000,004.500"}, {"7654.32", "FM999,999.999", "7,654.32"},
		{"4", "9.90", " 4.00"}, {"4", "FM9.99", "4."}, {"0.26", "B9,999.0", "      .3"}, {"0", "B99", "   "}, {"0.26", "$99.0", "  $0.3"},
		{"9.96", "9.9", " #.#"}, {"-500", "$99.0", "-$##.#"}, {"0.5", ".99", " .5 "},
		{"5551234", `999"-"9999`, " 555-1234"}, {"5", `"a""b"9`, `a"b 5`},
		{"4321", "FM9D999EE", "4.321E3"}, {"0.00999", "9.9eeee", " 1. e-02"}, {"0", "9.0EEE", " 0.0E+0"}, {"1e12", "9EEE", " 1E+#"},
		{"-20.4", "0XXX", "FFEC"}, {"-20", "S0XXX", "-0014"}, {"171", "xxx", " ab"}, {"256", "XX", "##"},
		{"-45.600", "TM9", "-45.600"}, {"-45.600", "TME", "-4.56E1"}, {"0.000", "tme", "0e0"}, {"0.02", "TME", "2E-2"},
		{"7000000", "TM", "7E6"}, {"75", "TM", "75"}, {"0.75", "TM9%", "75%"}, {"1234567.126", "$TM9(2,3)", "$1,234,567.13"},
	} {
		model, err := CompileNumberModel(c.format)
		require.NoError(t, err)
		assert.Equal(t, c.want, model.Format(decimal(t, c.number)), "%+v", c)
	}
	model, err := CompileNumberModel("99.9")
	require.NoError(t, err)
	assert.Equal(t, " ##.#", model.Format(math.NaN()))
	assert.Equal(t, " -2.3", model.Format(-2.25))
}

func TestNumberModelReads(t *testing.T) {
	for _, c := range []struct{ text, format, want string }{
		{"054,321.09", "999,999.99", "54321.09"}, {" 54,321.09", "999,999.99", "54321.09"}, {"54321", "999,999.99", "54321.00"},
		{"054,321.09", "000,000.00", "54321.09"}, {"54,321.09", "000,000.00", ""}, {"5,43,21", "999,999", ""},
		{"- 0.2", "99.9", "-0.20"}, {"- 0.2", "TM9", "-0.20"}, {"2e1", "TM9", ""}, {"2e1", "TM", "20.00"}, {"20", "TME", ""},
		{"-$1,200", "$9,999", "-1200.00"}, {"1,200", "$9,999", ""}, {"77-", "MI999|999MI", "-77.00"}, {"+77", "MI999", "77.00"},
		{"Ff", "XXX", "255.00"}, {"1ff", "XX", ""}, {"1.234", "9.99", ""}, {"1.5E+02", "9.9EEEE", "150.00"}, {"25%", "99%", "0.25"},
		{"  7", "FX99", "7.00"}, {"7", "FX99", ""}, {"7", "FXFM99", "7.00"}, {"7", "XX.|AUTO", "bad"}, {"7.5", "XX|AUTO", "7.50"}, {"", "99", ""},
	} {
		got, err := ParseNumber(c.text, c.format, types.NumberOf(10, 2))
		switch c.want {
		case "":
			assert.True(t, sqlerr.NumberUnparsable.Is(err), "%+v: %v, %v", c, got, err)
		case "bad":
			assert.True(t, sqlerr.FormatInvalid.Is(err), "%+v: %v, %v", c, got, err)
		default:
			assert.Equal(t, decimal(t, c.want), got, "%+v: %v", c, err)
		}
	}
}

func TestBadNumberModels(t *testing.T) {
	for _, format := range []string{"", "abc", "$$9", "9.9.9", "S9MI", "TM99", "X.X", `9"open`, "TM9(6, 3)"} {
		_, err := CompileNumberModel(format)
		assert.True(t, sqlerr.FormatInvalid.Is(err), format)
	}
}

func TestTimeModelPrints(t *testing.T) {
	moment := TimestampOf(types.TimestampTZ, time.Date(2007, 3, 4, 17, 6, 9, 12345678, time.FixedZone("", -210*60)))
	for format, want := range map[string]string{
		`YYYY-MM-DD"T"HH24:MI:SS.FFTZH:TZM`: "2007-03-04T17:06:09.012345678-03:30",
		"yyyymmddThhmiss":                   "20070304T170609",
		"DY, DD MON YY HH12 AM TZHTZM":      "Sun, 04 Mar 07 05 PM -0330",
		"MMMM D, Y H12:ME:S P":              "March 4, 7 5:6:9 P",
		"MO/D H TZH":                        "3/4 17 -03",
		"FF3|FF0|FF1":                       "012||0",
		`HH "o""clock" EST, hours`:          `17 o"clock EST, hours`,
		"YYYY年MM月":                          "2007年03月",
	} {
		model, err := CompileTimeModel(format)
		require.NoError(t, err)
		assert.Equal(t, want, model.Format(moment, DefaultSettings()), format)
	}
}

func TestParseTime(t *testing.T) {
	s := DefaultSettings()
	s.TZOutput = "YYYY-MM-DD HH24:MI:SS.FF3 TZH:TZM"
	for _, c := range []struct{ text, format, want string }{
		{"2031-7-4", "AUTO", "2031-07-04 00:00:00.000 -07:00"},
		{" 2031-01-04T05 ", "AUTO", "2031-01-04 05:00:00.000 -08:00"},
		{"2031-01-04 05:06+0530", "AUTO", "2031-01-04 05:06:00.000 +05:30"},
		{"2031-01-04 05:06:07.25-03", "AUTO", "2031-01-04 05:06:07.250 -03:00"},
		{"2031-01-04T05:06:07.1234567891Z", "auto", "2031-01-04 05:06:07.123 Z"},
		{"04-august-2031", "AUTO", "2031-08-04 00:00:00.000 -07:00"},
		{"8/4/2031 5:06:07", "AUTO", "2031-08-04 05:06:07.000 -07:00"},
		{"Mon, 04 Aug 2031 12:06:07.5 AM +0100", "AUTO", "2031-08-04 00:06:07.500 +01:00"},
		{"Mon Aug 04 18:06:07 +0100 2031", "AUTO", "2031-08-04 18:06:07.000 +01:00"},
		{"86400", "AUTO", "1970-01-01 16:00:00.000 -08:00"},
		{"31536000001", "AUTO", "1970-12-31 16:00:00.001 -08:00"},
		{"2031-03-09 02:30", "AUTO", "2031-03-09 03:30:00.000 -07:00"},
		{"2031-11-02 01:30", "AUTO", "2031-11-02 01:30:00.000 -07:00"},
		{"2031-02-29", "AUTO", ""}, {"2031-01-04 24:00", "AUTO", ""}, {"2031-01-04 05:06:60", "AUTO", ""},
		{"2031/01/04", "AUTO", ""}, {"04-01-2031", "AUTO", ""}, {"", "AUTO", ""}, {"1e5", "AUTO", ""},
		{"69 7", "YY MM", "2069-07-01 00:00:00.000 -07:00"}, {"70 7", "YY MM", "1970-07-01 00:00:00.000 -07:00"},
		{"2031-01-04 05", "YYYY-MM-DDHH24", "2031-01-04 05:00:00.000 -08:00"}, {"2031-01-0405", "YYYY-MM-DD HH24", ""},
		{"12:05 pm", "HH12:MI AM", "1970-01-01 12:05:00.000 -08:00"}, {"13:05 pm", "HH12:MI AM", ""},
		{"4.1.2031", "YYYY/MM/DD|DD.MM.YYYY", "2031-01-04 00:00:00.000 -08:00"}, {"2031-01-04 x", "YYYY-MM-DD", ""},
	} {
		got, err := ParseTime(c.text, c.format, types.TimestampTZ, s)
		if c.want == "" {
			assert.True(t, sqlerr.TimestampInvalid.Is(err) || sqlerr.DateTimeUnparsable.Is(err), "%+v: %v", c, got)
		} else if assert.NoError(t, err) {
			assert.Equal(t, c.want, Format(got, types.Of(types.TimestampTZ), s), "%+v", c)
		}
	}
}

func FuzzNumberModel(f *testing.F) {
	for _, format := range []string{"FXS9,990.09EEEE", "B$TM9(2,3)%", `"a"0XX_MI`, "FM.9|AUTO"} {
		f.Add(format, "-1,234.5", 1234.5)
	}
	f.Fuzz(func(t *testing.T, format, text string, number float64) {
		if model, err := CompileNumberModel(format); err == nil {
			model.Format(number)
			if d, err := ParseDecimal(text); err == nil {
				model.Format(d)
			}
		}
		if v, err := ParseNumber(text, format, types.NumberOf(10, 2)); err == nil {
			require.True(t, v.(Decimal).fits(10))
		}
	})
}

func FuzzParseTime(f *testing.F) {
	f.Add("2031-01-04 05:06:07.25 -03:00", "AUTO")
	f.Add("Mon 4 Aug 31 5 P", `DY D MON YY H12 P|"x"FF3`)
	s := DefaultSettings()
	const exact = "UUUU-MM-DD HH24:MI:SS.FF"
	s.NTZOutput = exact
	f.Fuzz(func(t *testing.T, text, format string) {
		v, err := ParseTime(text, format, types.TimestampNTZ, s)
		if err != nil || Clock(v, nil).Year() > 9999 || Clock(v, nil).Year() < -9999 {
			return
		}
		again, err := ParseTime(Format(v, types.Of(types.TimestampNTZ), s), exact, types.TimestampNTZ, s)
		require.NoError(t, err)
		require.Equal(t, v, again)
	})
}
