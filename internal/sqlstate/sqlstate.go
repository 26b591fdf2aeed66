// Package sqlstate has the errors of SQL, with the codes that PostgreSQL gives them.
package sqlstate

import "fmt"

// Code is five characters, of which the first two are its class. Clients act on it, and not on the message.
type Code string

// These are in order of code, and have the names of PostgreSQL's appendix of errors.
const (
	FeatureNotSupported           Code = "0A000"
	DataException                 Code = "22000"
	NumericValueOutOfRange        Code = "22003"
	NullValueNotAllowed           Code = "22004"
	InvalidDatetimeFormat         Code = "22007"
	DatetimeFieldOverflow         Code = "22008"
	InvalidTimeZoneDisplacement   Code = "22009"
	DivisionByZero                Code = "22012"
	IntervalFieldOverflow         Code = "22015"
	InvalidArgumentForLogarithm   Code = "2201E"
	InvalidArgumentForPower       Code = "2201F"
	InvalidArgumentForWidthBucket Code = "2201G"
	CharacterNotInRepertoire      Code = "22021"
	InvalidParameterValue         Code = "22023"
	InvalidEscapeSequence         Code = "22025"
	ArraySubscriptError           Code = "2202E"
	InvalidTextRepresentation     Code = "22P02"
	InvalidBinaryRepresentation   Code = "22P03"
	UntranslatableCharacter       Code = "22P05"
	SyntaxError                   Code = "42601"
	WindowingError                Code = "42P20"
	ProgramLimitExceeded          Code = "54000"
	StatementTooComplex           Code = "54001"
)

// Error is what a client is told of a statement that has failed.
type Error struct {
	Code Code
	// Message is one line with no full stop. Detail and Hint are whole sentences, or empty.
	Message, Detail, Hint string
	// Position counts the characters of the statement's text from 1, or is 0 if the error has no place there.
	Position int
}

// Errorf returns an error with just a code and a message.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.Message + " (SQLSTATE " + string(e.Code) + ")" }
