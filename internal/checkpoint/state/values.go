package state

import (
	"fmt"
	"reflect"
	"sync"

	"github.com/gyre-dataflow/gyre/internal/fault"
	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/internal/wire"
)

// copiers has a record.Copier for each reflect.Type that has been saved or loaded.
var copiers sync.Map

func copierOf(t reflect.Type) (record.Copier, error) {
	if known, found := copiers.Load(t); found {
		return known.(record.Copier), nil
	}
	c, err := record.NewCopier(t)
	if err != nil {
		return nil, fmt.Errorf("state cannot be saved: %w", err)
	}
	copiers.Store(t, c)
	return c, nil
}

func mustCopy(t reflect.Type) record.Copier {
	c, err := copierOf(t)
	if err != nil {
		fault.Raise(err)
	}
	return c
}

// Layout returns the layout of T. In a durable run it fails unless values of T can be saved.
func Layout[T any](op Owner) string { return layoutOf(op, reflect.TypeFor[T]()) }

func layoutOf(op Owner, t reflect.Type) string {
	if !op.Node().Durable() {
		return ""
	}
	if _, err := copierOf(t); err != nil {
		op.Fail(err)
	}
	return record.Layout(t)
}

// Append appends the encoding of some values, or fails the run.
func Append[T any](dst []byte, values ...T) []byte {
	return mustCopy(reflect.TypeFor[T]()).Append(dst, record.RowsOf(values))
}

// Read returns the values of one call of [Append].
func Read[T any](r *wire.Reader) []T { return record.Read[T](mustCopy(reflect.TypeFor[T]()), r) }

// ReadOne is [Read] for a single value.
func ReadOne[T any](r *wire.Reader) (value T) {
	values := Read[T](r)
	r.Require(len(values) == 1)
	if len(values) == 1 {
		value = values[0]
	}
	return value
}
