// Package float is SQL's real and double precision, with the text, order and errors that PostgreSQL gives them, and exact sums.
//
// # In columns
//
// [Word] is the stored form of either type. Words compare as signed integers in SQL's order, in which NaN is greatest and equal
// to itself, except that -0 comes just before 0. [Key] is the same word with -0 made 0, for equality, grouping and hashing.
// The binary form of the wire protocol is the bits of IEEE 754, most significant first.
//
// # Aggregates
//
// [AppendTerms] splits a value as package limb describes, and [Sum], [Avg] and [Variance] finish from the limbs' sums.
// They round once, at the end. PostgreSQL rounds after each row, so its last digits depend on the order of the rows,
// and it fails if a partial result overflows. Here only the result has to be in range.
package float

import (
	"cmp"
	"math"

	"github.com/gyre-dataflow/gyre/internal/sqlstate"
)

// Float is real or double precision.
type Float interface{ float32 | float64 }

func isReal[F Float]() bool {
	_, is := any(F(0)).(float32)
	return is
}

// nanWord is the word of every NaN.
const nanWord = 0x7FF8 << 48

// Word returns the stored form of f. A real has the word of the double that equals it.
func Word(f float64) int64 {
	if math.IsNaN(f) {
		return nanWord
	}
	return mirror(int64(math.Float64bits(f)))
}

// FromWord is the inverse of [Word].
func FromWord(word int64) float64 { return math.Float64frombits(uint64(mirror(word))) }

// mirror reverses the order of the negative words, whose bits grow with their magnitude.
func mirror(word int64) int64 { return word ^ word>>63&math.MaxInt64 }

// Key returns a word whose order and equality are SQL's.
func Key(f float64) int64 {
	if f == 0 {
		return 0
	}
	return Word(f)
}

// Compare returns -1, 0 or 1 as a is less than, equal to or greater than b in SQL's order.
func Compare(a, b float64) int { return cmp.Compare(Key(a), Key(b)) }

func isInf[F Float](f F) bool { return math.Abs(float64(f)) > math.MaxFloat64 }

// Add returns a + b. Here and in the other operators, it is an error for finite operands to give an infinity.
func Add[F Float](a, b F) (F, error) {
	sum := a + b
	if isInf(sum) && !isInf(a) && !isInf(b) {
		return 0, errRange("overflow")
	}
	return sum, nil
}

// Sub returns a - b.
func Sub[F Float](a, b F) (F, error) { return Add(a, -b) }

// Mul returns a × b. It is an error for that to underflow to zero.
func Mul[F Float](a, b F) (F, error) {
	product := F(a * b) //nolint:unconvert // This forbids fusing with a caller's addition, which would vary with the processor.
	switch {
	case isInf(product) && !isInf(a) && !isInf(b):
		return 0, errRange("overflow")
	case product == 0 && a != 0 && b != 0:
		return 0, errRange("underflow")
	}
	return product, nil
}

// Quo returns a / b. It is an error for that to underflow to zero, or to divide anything but NaN by zero.
func Quo[F Float](a, b F) (F, error) {
	quotient := a / b
	switch {
	case b == 0 && !math.IsNaN(float64(a)):
		return 0, sqlstate.Errorf(sqlstate.DivisionByZero, "division by zero")
	case isInf(quotient) && !isInf(a):
		return 0, errRange("overflow")
	case quotient == 0 && a != 0 && !isInf(b):
		return 0, errRange("underflow")
	}
	return quotient, nil
}

// Real is the cast from double precision to real.
func Real(f float64) (float32, error) {
	narrow := float32(f)
	switch {
	case isInf(narrow) && !isInf(f):
		return 0, errRange("overflow")
	case narrow == 0 && f != 0:
		return 0, errRange("underflow")
	}
	return narrow, nil
}

// Int16 is the cast to smallint. Like the other casts to integers, it rounds halves to even.
func Int16(f float64) (int16, error) { return toInteger[int16](f, math.MinInt16, "smallint") }

// Int32 is the cast to integer.
func Int32(f float64) (int32, error) { return toInteger[int32](f, math.MinInt32, "integer") }

// Int64 is the cast to bigint.
func Int64(f float64) (int64, error) { return toInteger[int64](f, math.MinInt64, "bigint") }

func toInteger[I int16 | int32 | int64](f, least float64, name string) (I, error) {
	f = math.RoundToEven(f)
	if f >= least && f < -least {
		return I(f), nil
	}
	return 0, sqlstate.Errorf(sqlstate.NumericValueOutOfRange, "%s out of range", name)
}

func errRange(direction string) error {
	return sqlstate.Errorf(sqlstate.NumericValueOutOfRange, "value out of range: %s", direction)
}
