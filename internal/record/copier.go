package record

import (
	"encoding"
	"encoding/binary"

	"github.com/gyre-dataflow/gyre/internal/fault"
	"github.com/gyre-dataflow/gyre/internal/wire"
)

// Copier takes slices to bytes and back, as a [Verbatim] does.
type Copier[T any] interface {
	Append([]byte, []T) []byte
	Read([]T, *wire.Reader) []T
}

// selfEncoder is a pointer to a record that has its own encoding.
type selfEncoder interface {
	encoding.BinaryAppender
	encoding.BinaryUnmarshaler
}

// NewCopier returns a [Verbatim], or else uses T's own encoding. It does not trust the methods of a struct that embeds a
// field: they may encode that alone.
func NewCopier[T any]() (Copier[T], error) {
	verbatim, err := NewVerbatim[T]()
	if err == nil {
		return verbatim, nil
	}
	if _, ok := any(new(T)).(selfEncoder); !ok || embeds[T]() {
		return nil, err
	}
	return selfEncoded[T]{}, nil
}

type selfEncoded[T any] struct{}

func (selfEncoded[T]) Append(dst []byte, records []T) []byte {
	return appendSelves(dst, len(records), func(i int) selfEncoder { return any(&records[i]).(selfEncoder) })
}

func (selfEncoded[T]) Read(dst []T, r *wire.Reader) []T {
	readSelves(r, func() selfEncoder {
		dst = append(dst, *new(T))
		return any(&dst[len(dst)-1]).(selfEncoder)
	})
	return dst
}

// appendSelves gives each record a length of four bytes, which it fills in afterwards.
func appendSelves(dst []byte, n int, record func(i int) selfEncoder) []byte {
	dst = wire.AppendInt(dst, n)
	for i := range n {
		start := len(dst)
		var err error
		if dst, err = record(i).AppendBinary(append(dst, 0, 0, 0, 0)); err != nil {
			fault.Raise(err)
		}
		binary.LittleEndian.PutUint32(dst[start:], uint32(len(dst)-start-4))
	}
	return dst
}

func readSelves(r *wire.Reader, add func() selfEncoder) {
	for n := r.Count(4); n > 0 && r.Err() == nil; n-- {
		if data := r.Take(r.Uint32()); r.Err() == nil {
			r.Fail(add().UnmarshalBinary(data))
		}
	}
}
