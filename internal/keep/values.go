package keep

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

func copierOf[T any]() (record.Copier[T], error) {
	if known, found := copiers.Load(reflect.TypeFor[T]()); found {
		return known.(record.Copier[T]), nil
	}
	c, err := record.NewCopier[T]()
	if err != nil {
		return c, fmt.Errorf("state cannot be saved: %w", err)
	}
	copiers.Store(reflect.TypeFor[T](), c)
	return c, nil
}

func mustCopy[T any]() record.Copier[T] {
	c, err := copierOf[T]()
	if err != nil {
		fault.Raise(err)
	}
	return c
}

// Layout returns the layout of T. In a durable run it fails unless values of T can be saved.
func Layout[T any](op Owner) string {
	if Of(op) == nil {
		return ""
	}
	if _, err := copierOf[T](); err != nil {
		op.Fail(err)
	}
	return record.Layout(reflect.TypeFor[T]())
}

// Append appends the encoding of some values, or fails the run.
func Append[T any](dst []byte, values ...T) []byte { return mustCopy[T]().Append(dst, values) }

// Read returns the values of one call of [Append].
func Read[T any](r *wire.Reader) []T { return mustCopy[T]().Read(nil, r) }

// ReadOne is [Read] for a single value.
func ReadOne[T any](r *wire.Reader) (value T) {
	values := Read[T](r)
	if r.Require(len(values) == 1); len(values) == 1 {
		value = values[0]
	}
	return value
}
