// Package fault reports misuse of the engine in the user's terms.
package fault

import (
	"fmt"
	"go/token"
	"runtime"
	"slices"
	"strings"
)

// Mistake is the value of a panic that the engine raises on purpose. Its
// message says all that matters, so the worker reports it without a stack.
type Mistake struct {
	Err error
	// Site is the user's line that led to the mistake, if there is one.
	Site string
}

func (m Mistake) Error() string { return m.Err.Error() }

// Unwrap returns the cause.
func (m Mistake) Unwrap() error { return m.Err }

// Raise stops the current worker, whose run then fails with err.
func Raise(err error) {
	panic(Mistake{err, Site()})
}

const module = "github.com/gyre-dataflow/gyre/"

// libraries are the packages whose frames are never the user's.
var libraries = []string{"timely.", "cluster.", "arrange.", "differential.", "iterate.", "eventtime.", "graph.", "durable.", "durable/kafka.", "internal/"}

// Site returns the file and line of the nearest caller outside the engine, or
// "" if there is none.
func Site() string {
	site, _ := Call()
	return site
}

// Call returns [Site], and the name of the function that is called there. That is "" unless it is an exported one of a library above timely,
// whose operators are made of others.
func Call() (site, called string) {
	var stack [64]uintptr
	frames := runtime.CallersFrames(stack[:runtime.Callers(2, stack[:])])
	for more := true; more; {
		var frame runtime.Frame
		if frame, more = frames.Next(); isUsers(frame) {
			return fmt.Sprintf("%s:%d", frame.File, frame.Line), operatorName(called)
		}
		called = frame.Function
	}
	return "", ""
}

func operatorName(function string) string {
	function = strings.TrimSuffix(function, "[...]")
	name := function[strings.LastIndex(function, ".")+1:]
	if !token.IsExported(name) || strings.HasPrefix(function, module+"timely.") || strings.HasPrefix(function, module+"internal/") {
		return ""
	}
	return name
}

func isUsers(frame runtime.Frame) bool {
	if strings.HasSuffix(frame.File, "_test.go") {
		return true
	}
	if name, ours := strings.CutPrefix(frame.Function, module); ours {
		return !slices.ContainsFunc(libraries, func(library string) bool { return strings.HasPrefix(name, library) })
	}
	return !strings.HasPrefix(frame.Function, "runtime.") && !strings.HasPrefix(frame.Function, "sync.")
}
