package value

import (
	"time"

	"github.com/firn-sql/firn/sql/types"
)

// Lengths of a day.
const (
	SecondsPerDay = 24 * 60 * 60
	NanosPerDay   = SecondsPerDay * 1_000_000_000
)

// MaxEpochSeconds bounds dates and timestamps, at some 285,000 years either side of 1970.
// Any time within it is a 64-bit count of microseconds.
const MaxEpochSeconds = 9_000_000_000_000

// FloorDiv divides toward minus infinity by a positive divisor, so that the remainder is never negative.
func FloorDiv(n, divisor int64) (quotient, remainder int64) {
	quotient, remainder = n/divisor, n%divisor
	if remainder < 0 {
		return quotient - 1, remainder + divisor
	}
	return quotient, remainder
}

// wallSeconds counts seconds from 1970 on t's own clock.
func wallSeconds(t time.Time) int64 {
	_, offset := t.Zone()
	return t.Unix() + int64(offset)
}

// Wall returns what t's clock shows, labelled UTC, where calendar arithmetic meets no gaps.
func Wall(t time.Time) time.Time { return time.Unix(wallSeconds(t), int64(t.Nanosecond())).UTC() }

// InZone returns the instant at which zone's clocks show what wall's clock shows. A time that
// they show twice is the earlier instant, and one that they skip moves forward by the gap.
func InZone(wall time.Time, zone *time.Location) time.Time {
	seconds, nanos := wallSeconds(wall), int64(wall.Nanosecond())
	usingOffsetAt := func(probe int64) time.Time {
		_, offset := time.Unix(probe, 0).In(zone).Zone()
		return time.Unix(seconds-int64(offset), nanos).In(zone)
	}
	before := usingOffsetAt(seconds - SecondsPerDay)
	if wallSeconds(before) != seconds {
		if after := usingOffsetAt(seconds + SecondsPerDay); wallSeconds(after) == seconds {
			return after
		}
	}
	return before
}

// DateOf returns the date on t's own clock.
func DateOf(t time.Time) Date {
	days, _ := FloorDiv(wallSeconds(t), SecondsPerDay)
	return Date(days)
}

// Time returns the start of d in UTC.
func (d Date) Time() time.Time { return time.Unix(int64(d)*SecondsPerDay, 0).UTC() }

// TimeOf returns the time of day on t's own clock.
func TimeOf(t time.Time) Time {
	_, seconds := FloorDiv(wallSeconds(t), SecondsPerDay)
	return Time(seconds*int64(time.Second) + int64(t.Nanosecond()))
}

// Time returns t on 1970-01-01 in UTC.
func (t Time) Time() time.Time { return time.Unix(0, int64(t)).UTC() }

// Truncate drops the fraction digits past scale.
func (t Time) Truncate(scale int) Time { return t - t%Time(scaleStep(scale)) }

// scaleStep is the nanoseconds in the last digit of a time's scale.
func scaleStep(scale int) int32 { return int32(powersOfTen[types.MaxTimeScale-scale].lo) }

// TimestampOf returns t as a timestamp: its wall clock for NTZ, its instant for LTZ, and both for TZ.
func TimestampOf(kind types.Kind, t time.Time) Timestamp {
	ts := Timestamp{Seconds: t.Unix(), Nanos: int32(t.Nanosecond()), Kind: kind}
	switch _, offset := t.Zone(); kind {
	case types.TimestampNTZ:
		ts.Seconds += int64(offset)
	case types.TimestampTZ:
		// Local mean times have offsets with seconds. The wall clock is kept.
		ts.Offset = int16(offset / 60)
		ts.Seconds += int64(offset % 60)
	}
	return ts
}

// Time returns ts on its own clock: UTC for NTZ, the session's zone for LTZ, and its offset for TZ.
func (ts Timestamp) Time(session *time.Location) time.Time {
	t := time.Unix(ts.Seconds, int64(ts.Nanos))
	switch ts.Kind {
	case types.TimestampLTZ:
		return t.In(session)
	case types.TimestampTZ:
		return t.In(time.FixedZone("", int(ts.Offset)*60))
	}
	return t.UTC()
}

// Truncate drops the fraction digits past scale.
func (ts Timestamp) Truncate(scale int) Timestamp {
	ts.Nanos -= ts.Nanos % scaleStep(scale)
	return ts
}

// Epoch returns ts as seconds from 1970, at scale 9.
func (ts Timestamp) Epoch() Decimal {
	// Nineteen digits of seconds and nine of fraction cannot overflow.
	epoch, _ := Int(ts.Seconds).Add(Decimal{Lo: uint64(ts.Nanos), Scale: types.MaxTimeScale}, types.MaxTimeScale)
	return epoch
}

// splitNanos reads d's unscaled integer as nanoseconds, of no more seconds than 64 bits hold.
func splitNanos(d Decimal) (seconds int64, nanos int32) {
	whole, fraction := d.magnitude().quoRem(uint64(time.Second))
	switch {
	case d.Hi >= 0:
		return int64(whole.lo), int32(fraction)
	case fraction == 0:
		return -int64(whole.lo), 0
	}
	return -int64(whole.lo) - 1, int32(time.Second) - int32(fraction)
}

// Clock returns a Date, Time or Timestamp as a time.Time on its own clock.
func Clock(v Value, session *time.Location) time.Time {
	switch v := v.(type) {
	case Date:
		return v.Time()
	case Time:
		return v.Time()
	}
	return v.(Timestamp).Time(session)
}

// FromClock returns t as a Date, a Time or a Timestamp of the given kind.
func FromClock(kind types.Kind, t time.Time) Value {
	switch kind {
	case types.Date:
		return DateOf(t)
	case types.Time:
		return TimeOf(t)
	}
	return TimestampOf(kind, t)
}
