package rowfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// An input is a path as the program gave it: a file, a folder or a pattern.
type input struct {
	path string
	// folder is the deepest that holds all of its files.
	folder            string
	single, isPattern bool
}

// inputOf takes a path for a pattern only if nothing has that very name.
func inputOf(path string) input {
	in := input{path: filepath.Clean(path), folder: filepath.Dir(path)}
	switch info, err := os.Stat(path); {
	case err == nil && info.IsDir():
		in.folder = in.path
	case err == nil || !hasWildcard(path):
		in.single = true
	default:
		in.isPattern = true
		for hasWildcard(in.folder) && in.folder != filepath.Dir(in.folder) {
			in.folder = filepath.Dir(in.folder)
		}
	}
	return in
}

func hasWildcard(path string) bool { return strings.ContainsAny(path, "*?[") }

// list returns the input's files in no particular order. A folder stands for all the files under it that are not hidden.
func (in input) list() (files []string, err error) {
	if in.single {
		return []string{in.path}, nil
	}
	if !in.isPattern {
		return appendFolder(nil, in.path)
	}
	matches, err := filepath.Glob(in.path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", in.path, err)
	}
	for _, match := range matches {
		if isHidden(match) && !isHidden(in.path) {
			continue
		}
		if files, err = appendFiles(files, match, fs.ModeIrregular); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// isHidden also covers the backups that editors leave.
func isHidden(path string) bool {
	return strings.HasPrefix(filepath.Base(path), ".") || strings.HasSuffix(path, "~")
}

func appendFolder(files []string, folder string) ([]string, error) {
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if err == nil && !isHidden(entry.Name()) {
			files, err = appendFiles(files, filepath.Join(folder, entry.Name()), entry.Type())
		}
	}
	return files, err
}

// appendFiles appends a file, or those of a folder. It follows a link in a folder only to a file, so it cannot go in circles.
func appendFiles(files []string, path string, mode fs.FileMode) ([]string, error) {
	if mode.IsRegular() {
		return append(files, path), nil
	}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return files, nil
	case err != nil:
		return nil, err
	case info.Mode().IsRegular():
		return append(files, path), nil
	case info.IsDir() && mode != fs.ModeSymlink:
		return appendFolder(files, path)
	}
	return files, nil
}

// nameOf returns what a bookmark calls a path, and pathOf is its inverse.
func (in input) nameOf(path string) string {
	if in.single {
		return ""
	}
	name, _ := filepath.Rel(in.folder, path) // The path was found under the folder.
	return filepath.ToSlash(name)
}

func (in input) pathOf(name string) string {
	if name == "" {
		return in.path
	}
	return filepath.Join(in.folder, filepath.FromSlash(name))
}

// sortKey orders names as people number them, with part-9 before part-10.
func sortKey(path string) string {
	var key []byte
	for rest := path; rest != ""; {
		number := len(rest) - len(strings.TrimLeft(rest, "0123456789"))
		if number == 0 {
			key, rest = append(key, rest[0]), rest[1:]
		} else {
			key, rest = fmt.Appendf(key, "%020s", rest[:number]), rest[number:]
		}
	}
	return string(key) + "\x00" + path
}

func sortByName(paths []string) {
	keys := make(map[string]string, len(paths))
	for _, path := range paths {
		keys[path] = sortKey(path)
	}
	slices.SortFunc(paths, func(a, b string) int { return strings.Compare(keys[a], keys[b]) })
}
