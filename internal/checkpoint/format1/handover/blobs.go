package handover

import (
	"context"
	"errors"
	"iter"

	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/checkpoint/store"
	"github.com/gyre-dataflow/gyre/internal/wire"
)

// Load returns the description that a run of a folder starts from. It returns nil if there is none: the folder was not handed over, or its
// old job had logged nothing, or a checkpoint has been taken since. It is for a run that has the folder's lock, and verifies the folder again.
func Load(folder store.Folder) (*Job, error) {
	found, err := folder.Survey()
	if err != nil || len(found.Start.Handover) == 0 {
		return nil, err
	}
	j := &Job{folder: folder, blobs: found.Start.Handover}
	if len(j.blobs) != blobCount {
		return nil, folder.Damaged(j.blobs[0].File, "it has %d blobs of a handover, and should have %d", len(j.blobs), blobCount)
	}
	for header, err := range read[Header](j, headerBlob) {
		if err != nil {
			return nil, err
		}
		j.Header = header
	}
	return j, nil
}

func read[T any](j *Job, blob int) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		stopped := false
		err := j.folder.ReadBlob(j.blobs[blob], func(block []byte) error {
			r := wire.NewReader(block)
			values := state.Read[T](r)
			if err := r.Finish(); err != nil {
				return err
			}
			for _, value := range values {
				if !yield(value, nil) {
					stopped = true
					return errors.New("the reader has stopped")
				}
			}
			return nil
		})
		if err != nil && !stopped {
			var none T
			yield(none, err)
		}
	}
}

// blobWriter adds blobs to a pack. After an error it does nothing.
type blobWriter struct {
	pack  *store.Pack
	blobs [blobCount]store.Extent
	err   error
}

// write adds a blob of all the values that produce emits, with so many in each block.
func write[T any](w *blobWriter, blob, perBlock int, produce func(emit func(T)) error) {
	if w.err != nil {
		return
	}
	var produceErr, writeErr error
	w.blobs[blob], writeErr = w.pack.Add(context.Background(), func(yield func([]byte) bool) {
		var values []T
		var block []byte
		more := true
		flush := func() {
			if more && len(values) > 0 {
				block = state.Append(block[:0], values...)
				more = yield(block)
			}
			values = values[:0]
		}
		produceErr = produce(func(value T) {
			values = append(values, value)
			if len(values) == perBlock {
				flush()
			}
		})
		flush()
	})
	w.err = errors.Join(produceErr, writeErr)
}
