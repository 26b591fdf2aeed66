package store

import (
	"bytes"
	"encoding/json"
	"fmt"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/gyre-dataflow/gyre/internal/disk"
)

// A document is a line with the format, some JSON, and a line with the checksum of both.
const documentHead, documentFoot = "gyre state, format %d\n", "\n%016x\n"

// job says whose state a folder has. It is written once.
type job struct {
	ID        string            `json:"id"`
	ByteOrder string            `json:"byte_order"`
	Settings  map[string]string `json:"settings"`
	Outline   []string          `json:"outline"`
}

// manifest is a checkpoint. The one with number 0 has no file, and is the empty state.
type manifest struct {
	Number uint64 `json:"number"`
	// Previous is the checkpoint to fall back on.
	Previous uint64    `json:"previous"`
	Job      string    `json:"job"`
	Epoch    uint64    `json:"epoch"`
	Workers  int       `json:"workers"`
	Taken    time.Time `json:"taken"`
	Extents  []Extent  `json:"pieces"`
}

func writeDocument[T job | manifest](f folder, name string, document T) error {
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

func readDocument[T job | manifest](f folder, name string) (document T, err error) {
	data, err := disk.ReadFile(f.Files, f.path(name))
	if err != nil {
		return document, err
	}
	var format int
	if _, err := fmt.Fscanf(bytes.NewReader(data), documentHead, &format); err == nil && format > Format {
		return document, fmt.Errorf("%s: %w: it has format %d, and this one reads up to %d", f.path(name), ErrNewerFormat, format, Format)
	}
	end := max(0, len(data)-len(fmt.Sprintf(documentFoot, 0)))
	if string(data[end:]) != fmt.Sprintf(documentFoot, xxh3.Hash(data[:end])) {
		return document, f.damaged(name, "its checksum is wrong")
	}
	_, text, _ := bytes.Cut(data[:end], []byte("\n"))
	if err := json.Unmarshal(text, &document); err != nil {
		return document, f.damaged(name, "%v", err)
	}
	return document, nil
}
