package datetime_test

import (
	"bytes"
	"fmt"

	"github.com/gyre-dataflow/gyre/internal/expr/datetime"
)

// A day is 23 hours long when the clocks go forward.
func ExampleTimestampTZ_Add() {
	zone, _ := datetime.LoadZone("America/New_York")
	noon, _ := datetime.Session{Zone: zone}.ParseTimestampTZ("March 13, 2021 12:00")
	next, _ := noon.Add(datetime.Interval{Days: 1}, zone)
	elapsed, _ := next.Sub(noon)
	fmt.Printf("%s, after %v\n", next.Append(nil, zone), elapsed)
	// Output: 2021-03-14 12:00:00-04, after 23:00:00
}

func ExampleInterval_AppendKey() {
	month, days := datetime.Interval{Months: 1}, datetime.Interval{Days: 30}
	fmt.Println(bytes.Equal(month.AppendKey(nil), days.AppendKey(nil)))
	fmt.Println(datetime.StoredInterval(month.AppendStored(nil)), "and", datetime.StoredInterval(days.AppendStored(nil)))
	// Output:
	// true
	// 1 mon and 30 days
}
