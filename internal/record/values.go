package record

import (
	"slices"
	"strings"
	"time"
)

// Value decodes an ordered encoding without its Go type. The result is a bool, an int64, a uint64, a float64, a string,
// a [time.Time], or an []any of the fields of a struct or the elements of an array or a slice.
func (s Schema) Value(code []byte) any {
	value, _ := s.read(string(code), nil)
	return value
}

// read is given the slices that enclose s, outermost first. It also returns what follows the value.
func (s Schema) read(code string, enclosing []Schema) (value any, rest string) {
	var parts []any
	switch s.Kind {
	case Bool:
		return code[0] == 1, code[1:]
	case String:
		escaped, rest, _ := strings.Cut(code, terminator)
		return strings.ReplaceAll(escaped, escapedZero, "\x00"), rest
	case Time:
		return time.Unix(int64(codeOf(code[:8])^1<<63), int64(codeOf(code[8:12]))).UTC(), code[12:]
	case Recursion:
		outer := len(enclosing) - s.Size
		return enclosing[outer].read(code, enclosing[:outer])
	case Struct:
		for _, f := range s.Fields {
			value, code = f.read(code, enclosing)
			parts = append(parts, value)
		}
		return parts, code
	case Array:
		for range s.Size {
			value, code = s.Fields[0].read(code, enclosing)
			parts = append(parts, value)
		}
		return parts, code
	case Slice:
		for enclosing = append(slices.Clip(enclosing), s); code[0] == anotherItem; {
			value, code = s.Fields[0].read(code[1:], enclosing)
			parts = append(parts, value)
		}
		return parts, code[1:]
	}
	return s.number().value(codeOf(code[:s.Size])), code[s.Size:]
}
