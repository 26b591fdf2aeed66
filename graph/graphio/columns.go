package graphio

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Columns says which fields of an edge list's rows hold the source, the destination, the
// weight and the time. The zero value leaves that to the file.
type Columns struct {
	given                  bool
	src, dst, weight, time int // weight and time may be absent
}

const absent = -1

var (
	defaultColumns = Columns{src: 0, dst: 1, weight: 2, time: absent}
	noColumns      = Columns{src: absent, dst: absent, weight: absent, time: absent}
)

func (c *Columns) uses(i int) bool { return i == c.src || i == c.dst || i == c.weight || i == c.time }

// endsList returns what [ParseColumns] reads as two columns for the ends.
func endsList(src, dst int) string {
	names := slices.Repeat([]string{"_"}, max(src, dst)+1)
	names[src], names[dst] = "src", "dst"
	return strings.Join(names, ",")
}

// minWidth returns how many fields a row must have.
func (c *Columns) minWidth() int { return max(c.src, c.dst, c.time) + 1 }

// ParseColumns reads a list such as "dst,src,_,weight", in which _ skips a column. The
// empty list is the zero Columns.
func ParseColumns(list string) (Columns, error) {
	if list == "" {
		return Columns{}, nil
	}
	names := strings.Split(strings.ToLower(strings.ReplaceAll(list, " ", "")), ",")
	for i, name := range names {
		switch {
		case name == "_":
		case name != "src" && name != "dst" && name != "weight" && name != "time":
			return Columns{}, fmt.Errorf("the column %q is not one of src, dst, weight, time, _", name)
		case slices.Index(names, name) < i:
			return Columns{}, fmt.Errorf("the column %s is named twice", name)
		}
	}
	c := Columns{given: true, src: slices.Index(names, "src"), dst: slices.Index(names, "dst")}
	c.weight, c.time = slices.Index(names, "weight"), slices.Index(names, "time")
	if c.src == absent || c.dst == absent {
		return Columns{}, errors.New("the columns must include src and dst")
	}
	return c, nil
}
