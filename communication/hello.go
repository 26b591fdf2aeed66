package communication

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/zeebo/xxh3"
)

const (
	// magic opens a hello. Neither it nor the framing of a hello may change.
	magic = "GYRE\r\n\x1a\n"
	// protocolVersion covers all that follows a hello, and which worker owns a key.
	protocolVersion = 1
	maxHello        = 64 << 10
)

// A hello introduces a process.
type hello struct {
	Version int `json:"version"`
	Process int `json:"process"`
	// Shape and Settings must be the same in every process.
	Shape    map[string]string `json:"shape"`
	Settings map[string]string `json:"job"`
	Cores    cores             `json:"cores"`
}

func newHello(c Cluster, workers int) hello {
	order := "little-endian"
	if binary.NativeEndian.Uint16([]byte{0, 1}) == 1 {
		order = "big-endian"
	}
	job := map[string]string{}
	for name, value := range c.Settings {
		job[abridge(name)] = abridge(value)
	}
	count := strconv.Itoa(workers)
	if c.ShareCores {
		count = "default"
	}
	return hello{protocolVersion, c.Process, map[string]string{
		"processes":    strconv.Itoa(len(c.Hosts)),
		"workers":      count,
		"program":      abridge(program()),
		"byte order":   order,
		"word size":    strconv.Itoa(bits.UintSize),
		"peer timeout": c.PeerTimeout.String(),
	}, job, ownCores(workers)}
}

// abridge puts a hash in place of text that is long, or that JSON would alter.
func abridge(text string) string {
	const longest = 120
	if len(text) <= longest && utf8.ValidString(text) {
		return text
	}
	return fmt.Sprintf("%s... #%x", strings.ToValidUTF8(text[:min(len(text), longest/2)], "?"), xxh3.HashString(text))
}

func (h hello) encode() ([]byte, error) {
	body, _ := json.Marshal(h) // Numbers and strings never fail.
	if len(body) > maxHello {
		return nil, fmt.Errorf("the job's settings take more than %d bytes", maxHello)
	}
	greeting := bytes.NewBufferString(magic)
	err := (&blockWriter{out: greeting}).write(block{helloBlock, body})
	return greeting.Bytes(), err
}

var errStranger = errors.New("it does not speak Gyre's protocol")

// readMagic reads the bytes that open a challenge or a hello, and says what it found in their place.
func readMagic(in io.Reader, want string) error {
	var opening [len(magic)]byte
	if _, err := io.ReadFull(in, opening[:]); err != nil {
		return fmt.Errorf("no greeting: %w", err)
	}
	switch got := string(opening[:]); {
	case got == want:
		return nil
	case got == magic:
		return errors.New("it offers no secret: it has --insecure, or is an older build")
	case got == challengeMagic:
		return errors.New("it asks for a secret, and this process has --insecure")
	case strings.HasPrefix(got, "\x16\x03"):
		return errors.New("it uses TLS, and this process does not")
	}
	return errStranger
}

// readHello takes no more than the hello from in.
func readHello(in io.Reader) (h hello, err error) {
	if err := readMagic(in, magic); err != nil {
		return h, err
	}
	b, err := (&blockReader{in: in, limit: maxHello}).read(nil)
	if err != nil {
		return h, err
	}
	// Another version's other fields may have other types.
	if err := json.Unmarshal(b.body, &h); b.kind != helloBlock || h.Version == 0 || err != nil && h.Version == protocolVersion {
		return h, errStranger
	}
	return h, nil
}

// difference returns the first way in which another process does not belong with this one, or nil.
func (h hello) difference(other hello) error {
	if h.Version != other.Version {
		return fmt.Errorf("it has protocol version %d, but process %d has %d", other.Version, h.Process, h.Version)
	}
	for _, pair := range [][2]map[string]string{{h.Shape, other.Shape}, {h.Settings, other.Settings}} {
		ours, theirs := pair[0], pair[1]
		names := slices.AppendSeq(slices.Collect(maps.Keys(ours)), maps.Keys(theirs))
		slices.Sort(names)
		for _, name := range names {
			if ours[name] != theirs[name] {
				return fmt.Errorf("it has %s %q, but process %d has %q", name, theirs[name], h.Process, ours[name])
			}
		}
	}
	return nil
}
