package kafka

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/internal/rowformat"
)

// This file has the default Decode and Encode, which treat a value as a row of durable.JSONLines.

var errNoValue = errors.New("the record has no value")

func jsonDecoder[T any]() (func(*kgo.Record) (T, error), error) {
	decoder, err := rowformat.NewJSONDecoder(reflect.TypeFor[T]())
	return func(r *kgo.Record) (value T, err error) {
		if len(r.Value) == 0 {
			return value, errNoValue
		}
		err = decoder.Decode(r.Value, &value)
		return value, err
	}, err
}

// decodeLaxJSON is the default of the runs that stored short positions. It makes zeros of the fields that a value lacks.
func decodeLaxJSON[T any](r *kgo.Record) (value T, err error) {
	if len(r.Value) == 0 || string(r.Value) == "null" {
		return value, errNoValue
	}
	err = json.Unmarshal(r.Value, &value)
	return value, err
}

func jsonEncoder[T any](version rowformat.Version) (func(differential.Update[T]) (key, value []byte, err error), error) {
	encoder, err := rowformat.NewJSONEncoder(reflect.TypeFor[T](), version)
	var row []byte
	return func(u differential.Update[T]) (_, value []byte, err error) {
		row, err = encoder.AppendRow(row[:0], u.Time.Epoch(), u.Diff, &u.Record)
		return nil, bytes.TrimSuffix(row, []byte("\n")), err
	}, err
}
