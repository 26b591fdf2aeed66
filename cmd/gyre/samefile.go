package main

import (
	"os"
	"path/filepath"
)

// samePlace also knows paths that lead to no file yet.
func samePlace(a, b string) bool {
	if a == standardStream || b == standardStream {
		return isStandardOutput(a) && isStandardOutput(b)
	}
	if info, err := os.Stat(a); err == nil {
		return info.Mode().IsRegular() && sameFile(a, b)
	}
	absoluteA, _ := filepath.Abs(followLinks(a)) // It fails only if there is no working directory, and so would opening them.
	absoluteB, _ := filepath.Abs(followLinks(b))
	return absoluteA == absoluteB
}

func isStandardOutput(path string) bool {
	info, _ := os.Stat(path)
	return path == standardStream || isOpenAs(info, os.Stdout) && !isOpenAs(info, os.Stderr) && info.Mode()&os.ModeDevice == 0
}

func sameFile(output, input string) bool {
	out, outErr := os.Stat(output)
	in, inErr := os.Stat(input)
	return outErr == nil && inErr == nil && out.Mode().IsRegular() && os.SameFile(in, out)
}
