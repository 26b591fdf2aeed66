package timely

import (
	"errors"
	"fmt"
	"go/token"
	"runtime/debug"
	"strings"

	"github.com/gyre-dataflow/gyre/internal/fault"
)

// Error reports a misuse of the engine, or a panic on a worker.
type Error struct {
	// Operator names the operator at fault, if there is one.
	Operator string
	// Site is the user's file and line that built the operator or made the call.
	Site string
	// Err is the cause.
	Err error
	// Stack is the stack of a panic in a user's code, and otherwise empty.
	Stack string
	// Positions are the records that sources gave in the epochs which the operator was working on, in order of epoch. An operator
	// that keeps state may also fail because of a record of an earlier epoch.
	Positions []Position
}

// Position is some consecutive records of a source.
type Position struct {
	Epoch uint64
	// Place is, for example, "sales.csv:17-20". In that form durable.SetAside takes it.
	Place string
}

func (e *Error) Error() string {
	var text strings.Builder
	for _, part := range []string{e.Site, e.Operator} {
		if part != "" {
			text.WriteString(part + ": ")
		}
	}
	text.WriteString(e.Err.Error())
	for i, p := range e.Positions {
		if i == 0 || p.Epoch != e.Positions[i-1].Epoch {
			fmt.Fprintf(&text, "\nepoch %d was in hand, with these records:", p.Epoch)
		}
		text.WriteString("\n\t" + p.Place)
	}
	if e.Stack != "" {
		text.WriteString("\n\n" + e.Stack)
	}
	return text.String()
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// Fail stops the run with an [*Error] that blames op. It does not return.
func (op *Operator) Fail(err error) {
	name := op.name
	if site, called := fault.Call(); op.dataflow.building() && site == op.site && called != "" && token.IsIdentifier(name) {
		name = called // The user wrote that, and may never have heard of its parts. A table keeps its own name.
	}
	panic(&Error{Operator: name, Site: op.site, Err: err})
}

// errorOfPanic explains a recovered value. The running operator may be nil.
func errorOfPanic(recovered any, running *Operator) *Error {
	var e Error
	switch cause := recovered.(type) {
	case *Error:
		return cause
	case fault.Mistake:
		e.Err, e.Site = cause.Err, cause.Site
	case nil:
		e.Err = errors.New("a worker's goroutine exited")
	case error:
		e.Err, e.Stack = fmt.Errorf("panic: %w", cause), string(debug.Stack())
	default:
		e.Err, e.Stack = fmt.Errorf("panic: %v", cause), string(debug.Stack())
	}
	if running != nil {
		e.Operator, e.Site = running.name, running.site
	}
	return &e
}
