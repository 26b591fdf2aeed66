package graphio

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"unicode/utf8"
)

// ParseUpdate reads an update that stands alone, as in a message. It is a row of an [UpdateReader], or the same fields in JSON,
// each a string or a number:
//
//	{"time": 5, "op": "+", "src": "Mull", "dst": 7, "weight": 1.5}
//
// The op may be named diff, and is + if it is left out. With weights, the weight is read and checked.
func ParseUpdate(record []byte, weights bool) (Update, error) {
	return Times{}.ParseUpdate(record, weights)
}

// ParseUpdate is like the function [ParseUpdate], with times read as t says.
func (t Times) ParseUpdate(record []byte, weights bool) (Update, error) {
	r := NewUpdateReader(nil, "")
	r.Weights, r.Times = weights, t
	fields, err := r.splitRecord(bytes.TrimSpace(record))
	if err != nil {
		return Update{}, err
	}
	if slices.ContainsFunc(fields, func(field []byte) bool { return bytes.IndexByte(field, 0) >= 0 }) {
		return Update{}, errors.New("the text has a zero byte")
	}
	return r.parse(fields)
}

func (r *UpdateReader) splitRecord(record []byte) ([][]byte, error) {
	switch {
	case len(record) == 0:
		return nil, errors.New("the record is empty")
	case !utf8.Valid(record):
		return nil, errors.New("the text is not UTF-8")
	case record[0] == '{':
		return splitObject(record)
	case isTime(record):
		return [][]byte{record}, nil
	}
	fields, err := r.table.split(record)
	return r.table.joinClock(fields, 0), err
}

func splitObject(record []byte) ([][]byte, error) {
	var o struct{ Time, Op, Diff, Src, Dst, Weight scalar }
	switch err := json.Unmarshal(record, &o); {
	case err != nil:
		return nil, err
	case o.Time == nil:
		return nil, errors.New(`the record has no "time"`)
	case o.Src == nil && o.Dst == nil && o.Op == nil && o.Diff == nil:
		return [][]byte{o.Time}, nil
	case o.Src == nil || o.Dst == nil:
		return nil, errors.New(`the record needs both "src" and "dst"`)
	case o.Op == nil && o.Diff == nil:
		o.Op = scalar("+")
	case o.Op == nil:
		o.Op = o.Diff
	}
	return [][]byte{o.Time, o.Op, o.Src, o.Dst, o.Weight}, nil
}

// A scalar is the text of a JSON string or number, or nil.
type scalar []byte

func (s *scalar) UnmarshalJSON(value []byte) (err error) {
	switch value[0] {
	case '"':
		var text string
		err = json.Unmarshal(value, &text)
		*s = append(scalar{}, bytes.TrimSpace([]byte(text))...)
	case '{', '[', 't', 'f':
		return errors.New("a field is neither a string nor a number")
	case 'n':
	default:
		*s = bytes.Clone(value)
	}
	return err
}
