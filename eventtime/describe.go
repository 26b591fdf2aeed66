package eventtime

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
)

// longestDescription is roughly how many bytes of a record an error quotes.
const longestDescription = 120

// describe returns the record that a pointer refers to, and its time, for an error. A source calls it for each watermark that it
// reports, so unlike package fmt it does not read more of a large record than it quotes.
func describe(record any, at int64) string {
	text := appendValue(make([]byte, 0, 2*longestDescription), reflect.ValueOf(record).Elem())
	if len(text) > longestDescription {
		text = append([]byte(strings.ToValidUTF8(string(text[:longestDescription]), "")), "…"...)
	}
	return string(strconv.AppendInt(append(text, " at "...), at, 10))
}

func appendValue(text []byte, v reflect.Value) []byte {
	switch kind := v.Kind(); {
	case v.CanInt():
		return strconv.AppendInt(text, v.Int(), 10)
	case v.CanUint():
		return strconv.AppendUint(text, v.Uint(), 10)
	case kind == reflect.String:
		return append(text, v.String()[:min(v.Len(), longestDescription+1)]...)
	case kind == reflect.Slice || kind == reflect.Array:
		return append(appendParts(append(text, '['), v.Len(), v.Index), ']')
	case kind == reflect.Struct && v.Type().PkgPath() != "time":
		return append(appendParts(append(text, '{'), v.NumField(), v.Field), '}')
	}
	return fmt.Append(text, v)
}

func appendParts(text []byte, n int, part func(int) reflect.Value) []byte {
	for i := 0; i < n && len(text) <= longestDescription; i++ {
		if i > 0 {
			text = append(text, ' ')
		}
		text = appendValue(text, part(i))
	}
	return text
}
