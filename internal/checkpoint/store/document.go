package store

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/disk"
	"github.com/gyre-dataflow/gyre/internal/partition"
	"github.com/gyre-dataflow/gyre/internal/record"
)

// Job says whose state a folder has, and what it is.
type Job struct {
	ID        string `json:"id"`
	ByteOrder string `json:"byte_order"`
	// Revision counts the programs that the folder has had. Only the checkpoints and the log of this one count, and First is the first of those.
	Revision uint64  `json:"revision"`
	First    uint64  `json:"first"`
	Program  Program `json:"program"`
	// States are those of the program, in order, and then the dormant ones.
	States []State `json:"states"`
}

// Program is all that is known of the program that wrote some state.
type Program struct {
	Version string `json:"version,omitempty"`
	// Executable is a hash. It is kept only where it matters: if there are events, and no version.
	Executable string            `json:"executable,omitempty"`
	Settings   map[string]string `json:"settings,omitempty"`
	// Dataflow is a hash of its operators, their connections and their states.
	Dataflow string `json:"dataflow"`
	// Events names the operators that bring events, or keep what comes from them.
	Events []string `json:"events,omitempty"`
}

// State describes a state, so that another program can tell whether it has the same.
type State struct {
	Kind     state.Kind `json:"kind"`
	Operator string     `json:"operator"`
	// Name is that of a table, a view or a sink, and Schema that of its records.
	Name   string         `json:"name,omitempty"`
	Schema *record.Schema `json:"schema,omitempty"`
	// FromEvents says that it cannot be rebuilt. It then has a hash of all that it depends on, and one of its Label if it has that.
	FromEvents bool   `json:"from_events,omitempty"`
	Identity   string `json:"identity,omitempty"`
	Label      string `json:"label,omitempty"`
	Labelled   string `json:"labelled,omitempty"`
	// Partial is as in [state.State].
	Partial bool `json:"partial,omitempty"`
	// Dormant says that the program has no use for it, and that it is kept for one that may.
	Dormant bool `json:"dormant,omitempty"`
}

// Manifest is a checkpoint.
type Manifest struct {
	Job      string `json:"job"`
	Revision uint64 `json:"revision"`
	Number   uint64 `json:"number"`
	// Previous is the checkpoint to fall back on, or its own number if there is none.
	Previous uint64 `json:"previous"`
	// Generation is greater than that of any checkpoint which its writer found.
	Generation uint64 `json:"generation"`
	// Epoch is the first that it does not have.
	Epoch uint64    `json:"epoch"`
	Taken time.Time `json:"taken,omitzero"`
	// Bins has those of each worker.
	Bins []partition.Set `json:"bins,omitempty"`
	// It always has the tables and the sinks. These say whether it has the state that derives from tables, and that which comes from events.
	Derived bool `json:"derived"`
	Events  bool `json:"events"`
	// Migrated says that it comes from format 1, which kept nothing of what the sinks had been given.
	Migrated bool     `json:"migrated,omitempty"`
	Blobs    []Extent `json:"blobs"`
	// Handover has the blobs that describe a job of format 1 whose states could not be migrated. Only a checkpoint that no run took has any.
	Handover []Extent `json:"handover,omitempty"`
}

// ByteOrder names that of this machine. Values that are copied verbatim depend on it.
func ByteOrder() string {
	if binary.NativeEndian.Uint16([]byte{1, 0}) == 1 {
		return "little-endian"
	}
	return "big-endian"
}

// A document is a line with the format, some JSON, and a line with the checksum of both.
const documentHead, documentFoot = "gyre state, format %d\n", "\n%016x\n"

func (f Folder) writeDocument(name string, document any) error {
	text := bytes.NewBuffer(fmt.Appendf(nil, documentHead, Format))
	encoder := json.NewEncoder(text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	if err := encoder.Encode(document); err != nil {
		return err
	}
	data := bytes.TrimSuffix(text.Bytes(), []byte("\n"))
	return f.publish(name, fmt.Appendf(data, documentFoot, xxh3.Hash(data)))
}

// ReadDocument reads one of the given format.
func ReadDocument[T any](f Folder, name string, format int) (document T, err error) {
	data, err := disk.ReadFile(f.Files, f.Path(name))
	if err != nil {
		return document, err
	}
	var found int
	if _, err := fmt.Fscanf(bytes.NewReader(data), documentHead, &found); err == nil && found > Format {
		return document, fmt.Errorf("%s: %w: it has format %d, and this one reads up to %d", f.Path(name), ErrNewerFormat, found, Format)
	}
	end := max(0, len(data)-len(fmt.Sprintf(documentFoot, 0)))
	if string(data[end:]) != fmt.Sprintf(documentFoot, xxh3.Hash(data[:end])) {
		return document, f.Damaged(name, "its checksum is wrong")
	}
	if found < format {
		return document, fmt.Errorf("%s: %w", f.Path(name), ErrOlderFormat)
	}
	_, text, _ := bytes.Cut(data[:end], []byte("\n"))
	if err := json.Unmarshal(text, &document); err != nil {
		return document, f.Damaged(name, "%v", err)
	}
	return document, nil
}
