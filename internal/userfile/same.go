package userfile

import (
	"os"
	"path/filepath"

	"github.com/gyre-dataflow/gyre/internal/disk"
)

// SamePlace reports whether two outputs would mix. It also knows paths that lead to no file yet.
func SamePlace(a, b string) bool {
	if a == Standard || b == Standard {
		return isStandardOutput(a) && isStandardOutput(b)
	}
	if info, err := os.Stat(a); err == nil {
		return info.Mode().IsRegular() && SameFile(a, b)
	}
	absoluteA, _ := filepath.Abs(disk.FollowLinks(a)) // It fails only if there is no working directory, and so would opening them.
	absoluteB, _ := filepath.Abs(disk.FollowLinks(b))
	return absoluteA == absoluteB
}

func isStandardOutput(path string) bool {
	info, _ := os.Stat(path)
	return path == Standard || isOpenAs(info, os.Stdout) && !isOpenAs(info, os.Stderr) && info.Mode()&os.ModeDevice == 0
}

// SameFile reports whether an output is the regular file that an input is.
func SameFile(output, input string) bool {
	out, outErr := os.Stat(output)
	in, inErr := os.Stat(input)
	return outErr == nil && inErr == nil && out.Mode().IsRegular() && os.SameFile(in, out)
}
