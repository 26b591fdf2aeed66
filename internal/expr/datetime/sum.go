package datetime

// IntervalSum is the state of sum and avg of intervals. The zero value is empty.
//
// Rows can be taken out again, and their order does not matter: only a final total that is out of range is an error.
type IntervalSum struct {
	months, days, micros wide
	// counts has the numbers of rows that are -infinity, finite and infinity.
	counts [3]int64
}

// Add adds copies of an interval, or removes them if their number is negative.
func (s *IntervalSum) Add(iv Interval, copies int64) {
	s.counts[iv.infinity()+1] += copies
	if iv.IsFinite() {
		s.months = s.months.plus(product(int64(iv.Months), copies))
		s.days = s.days.plus(product(int64(iv.Days), copies))
		s.micros = s.micros.plus(product(iv.Micros, copies))
	}
}

// Merge adds the rows of another sum.
func (s *IntervalSum) Merge(other *IntervalSum) {
	s.months, s.days, s.micros = s.months.plus(other.months), s.days.plus(other.days), s.micros.plus(other.micros)
	for i, n := range other.counts {
		s.counts[i] += n
	}
}

// Count returns the number of rows. If there are none, SQL's sum and avg are null.
func (s *IntervalSum) Count() int64 { return s.counts[0] + s.counts[1] + s.counts[2] }

// Sum is sum.
func (s *IntervalSum) Sum() (Interval, error) {
	if below, above := min(s.counts[0], 1), min(s.counts[2], 1); below != 0 || above != 0 {
		return infiniteInterval(int(above - below))
	}
	var c checked
	return c.interval(c.narrow(s.months), c.narrow(s.days), c.narrow(s.micros))
}

// Avg is avg. There must be a row.
func (s *IntervalSum) Avg() (Interval, error) {
	sum, err := s.Sum()
	if err != nil {
		return Interval{}, err
	}
	return sum.Div(float64(s.Count()))
}
