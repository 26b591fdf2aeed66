// Package datetime has SQL's date, time, timestamp, timestamptz and interval, with the meaning that
// PostgreSQL 18 gives them under DateStyle "ISO, MDY" and IntervalStyle "postgres".
//
// # Stored forms
//
// A [Date], [Time], [Timestamp] or [TimestampTZ] is an integer, whose signed order and equality are SQL's. The
// infinities are the least and the greatest integers. In the wire protocol's binary form that integer is big-endian.
//
// An [Interval] needs two forms, because '1 mon' equals '30 days' and yet prints and adds differently.
// [Interval.AppendKey] gives bytes whose order and equality are SQL's, for joins, groups and unique indexes.
// [Interval.AppendStored] gives the key and then what tells equal intervals apart, for columns.
//
// # Costs and errors
//
// Nothing allocates but errors, [NewPattern], and finding a zone by name. Only zones with transitions call package
// time. Every error is a *sqlstate.Error. Nothing reads the clock or the machine's zone: the caller passes a [Session].
//
// The rules of zones come from the machine's database, or else from the copy in package time/tzdata.
//
// # Differences from PostgreSQL
//
//   - There is no time with time zone.
//   - These are error 0A000: POSIX zones with rules for daylight saving; in to_date and to_timestamp, the codes for weeks,
//     ISO years, centuries, Roman months and Y,YYY; and in to_char of an interval, those for ISO years, Julian days and Roman months.
//   - A few misprints in which PostgreSQL finds a meaning, such as the date '03 30 72.7' and the unit 'mm', are errors.
//   - A zone is found before it is used, so an unknown one is an error even for an infinite timestamp.
//   - Where PostgreSQL wraps round or drops digits at the ends of its ranges, the result here is exact: a time plus 290,000 years
//     of hours, the epoch of a timestamp after 294246, and the quarter or the day of the year of the longest intervals.
//     A day of a year before 4800 BC is out of range.
package datetime
