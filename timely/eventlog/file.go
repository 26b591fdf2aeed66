package eventlog

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/klauspost/compress/zstd"

	"github.com/gyre-dataflow/gyre/internal/disk"
)

// A recording is zstd of JSON lines: a header, and then the records.
type header struct {
	Format  string
	Version int
	Run
}

const formatName, version = "gyre events", 1

// File returns a listener that records every event in a file, which it replaces. All that it has heard can be read, even if the run is killed.
// The file may be a FIFO or a pipe. The run then waits for a reader, and fails if that leaves.
func File(path string) Listener { return &recorder{ctx: context.Background(), path: path} }

type recorder struct {
	ctx    context.Context
	path   string
	file   *disk.Stream
	packer *zstd.Encoder
}

func (*recorder) Detailed() bool { return true }

func (r *recorder) SetContext(ctx context.Context) { r.ctx = ctx }

func (r *recorder) Open(run Run) (err error) {
	if r.file, err = disk.CreateStream(r.ctx, r.path); err != nil {
		return err
	}
	r.packer, _ = zstd.NewWriter(r.file, zstd.WithEncoderConcurrency(1)) // The option is valid.
	return json.NewEncoder(r.packer).Encode(header{formatName, version, run})
}

func (r *recorder) Hear(records []Record) error {
	for i := range records {
		text, err := records[i].MarshalJSON()
		if err == nil {
			_, err = r.packer.Write(append(text, '\n'))
		}
		if err != nil {
			return err
		}
	}
	return r.packer.Flush()
}

func (r *recorder) Close() error { return cmp.Or(r.packer.Close(), r.file.Close()) }

// ErrTruncated is the error of a recording whose run was killed, or is still going.
var ErrTruncated = errors.New("the recording is cut short")

// Read returns all of a recording. With [ErrTruncated] it returns the records that there are.
func Read(in io.Reader) (run Run, records []Record, _ error) {
	const longestLine = 64 << 20
	unpacker, _ := zstd.NewReader(in, zstd.WithDecoderConcurrency(1)) // The option is valid.
	defer unpacker.Close()
	lines := bufio.NewScanner(unpacker)
	lines.Buffer(nil, longestLine)
	var h header
	switch {
	case !lines.Scan() || json.Unmarshal(lines.Bytes(), &h) != nil || h.Format != formatName:
		if _, failed := errors.AsType[*os.PathError](lines.Err()); failed {
			return run, nil, lines.Err()
		} else if errors.Is(lines.Err(), io.ErrUnexpectedEOF) {
			return run, nil, errors.New("the recording is cut short before its first event")
		}
		return run, nil, errors.New("it is not a recording of Gyre's events")
	case h.Version > version:
		return run, nil, fmt.Errorf("the recording has format %d, and this version of Gyre reads up to %d", h.Version, version)
	}
	var err error
	for number := 2; err == nil && lines.Scan(); number++ {
		var r Record
		if err = r.UnmarshalJSON(lines.Bytes()); err != nil {
			err = fmt.Errorf("line %d of the recording: %w", number, err)
		} else if r.Event != nil {
			records = append(records, r)
		}
	}
	if errors.Is(lines.Err(), io.ErrUnexpectedEOF) {
		return h.Run, records, ErrTruncated
	} else if err = cmp.Or(lines.Err(), err); err != nil {
		return run, nil, err
	}
	return h.Run, records, nil
}
