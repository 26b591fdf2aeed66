package graphio

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
)

// dimacs reads the lines of a DIMACS file, each of which opens with a letter for its kind.
type dimacs struct {
	lines *lineReader
	tag   byte // a for arcs or e for edges, as the first of them says
}

func openDIMACS(lines *lineReader, o *Options) (*entries, bool, error) {
	d := &dimacs{lines: lines, tag: 'a'}
	size, err := d.readProblem()
	if err != nil {
		return nil, false, err
	}
	e := &entries{lines: lines, size: size, next: d.nextEntry, minWidth: 2, maxWidth: 3, shape: "SRC DST [WEIGHT]", wantWeights: o.Weights}
	switch line, err := d.nextLine(); {
	case errors.Is(err, io.EOF):
	case err != nil:
		return nil, false, err
	default:
		if line[0] == 'e' {
			d.tag = 'e'
		}
		if o.Weights && len(appendWords(nil, line, 4)) == 4 {
			e.minWidth, e.shape = 3, "SRC DST WEIGHT"
		} else if o.Weights {
			e.maxWidth, e.shape = 2, "SRC DST"
		}
		lines.Unread()
	}
	e.tag = d.tag
	return e, d.tag == 'e', nil
}

func (d *dimacs) readProblem() (declared, error) {
	const wanted = `a line such as "p sp VERTICES ARCS"`
	line, err := d.nextLine()
	if errors.Is(err, io.EOF) {
		err = d.lines.blame(errors.New("the file ends before " + wanted))
	}
	if err != nil {
		return declared{}, err
	}
	words := appendWords(nil, line, 5)
	if len(words) != 4 || string(words[0]) != "p" {
		return declared{}, d.lines.blame(fmt.Errorf("DIMACS must open with %s; for an edge list, pass --format edges", wanted))
	}
	size, err := parseDeclared(words[2], words[3])
	if err = cmp.Or(err, size.checkUntouched()); err != nil {
		return size, d.lines.blame(err)
	}
	return size, nil
}

// nextLine skips comments, and the n lines that give vertices weights or roles.
func (d *dimacs) nextLine() ([]byte, error) {
	for {
		line, err := d.lines.next()
		if kind, _ := cutWord(line); err != nil || !isDIMACSComment(line) && string(kind) != "n" {
			return bytes.TrimSpace(line), err
		}
	}
}

func (d *dimacs) nextEntry() ([]byte, error) {
	line, err := d.nextLine()
	if err != nil {
		return nil, err
	}
	kind, rest := cutWord(line)
	switch string(kind) {
	case string(d.tag):
		return rest, nil
	case "a", "e":
		err = errors.New("the file mixes a lines, which have a direction, with e lines, which do not")
	case "p":
		err = errors.New("the file has a second p line")
	default:
		err = fmt.Errorf("the line opens with %s, not with a, e, n or c", excerpt(kind))
	}
	return nil, d.lines.blame(err)
}

func isDIMACSComment(line []byte) bool { return !isRow(line) || bytes.TrimSpace(line)[0] == 'c' }
