package tabular

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
)

const unpackAdvice = "unpack it and name the file to read"

// isTar gives up at a line end, so that it does not wait on a pipe of text.
func isTar(s source) bool {
	const magic, offset = "ustar", 257
	var head []byte
	for i := range offset + len(magic) {
		var err error
		if head, err = s.Peek(i + 1); err != nil || IsLineEnd(head[i]) {
			return false
		}
	}
	return string(head[offset:]) == magic && head[offset-1] == 0
}

// archive reads the one wanted file in a tar archive. The input cannot be rewound, so a second
// one is an error only at the end of the first.
type archive struct {
	source   source
	files    *tar.Reader
	isMember func(string) bool
}

func openMember(s source, p Packing) (in io.Reader, member string, err error) {
	a := &archive{source: s, files: tar.NewReader(s), isMember: p.IsMember}
	if member, err = a.nextMember(); errors.Is(err, io.EOF) {
		err = fmt.Errorf("no file in the archive %s; %s", p.Members, unpackAdvice)
	}
	return a, member, err
}

func (a *archive) Read(p []byte) (int, error) {
	n, err := a.files.Read(p)
	switch {
	case errors.Is(err, io.EOF):
		err = a.finish()
	case err != nil:
		err = a.source.explain("tar", err)
	}
	return n, err
}

// finish returns io.EOF if the rest of the archive is sound and has no other such file.
func (a *archive) finish() error {
	switch other, err := a.nextMember(); {
	case err == nil:
		return fmt.Errorf("the archive also holds %q; %s", other, unpackAdvice)
	case !errors.Is(err, io.EOF):
		return err
	}
	if _, err := io.Copy(io.Discard, a.source); err != nil { // A checksum comes last.
		return err
	}
	return io.EOF
}

func (a *archive) nextMember() (string, error) {
	for {
		switch file, err := a.files.Next(); {
		case errors.Is(err, io.EOF):
			return "", io.EOF
		case err != nil:
			return "", a.source.explain("tar", err)
		case file.Typeflag == tar.TypeReg && a.isMember(file.Name):
			return file.Name, nil
		}
	}
}
