package disk

import (
	"io/fs"
	"os"
	"path/filepath"
)

// OpenShared opens a file for reading, and lets others write, rename and remove it meanwhile.
//
// [os.Open] withholds FILE_SHARE_DELETE, so a reader would fail the job that removes a spent checkpoint, or the program that rotates
// a log. A file that is opened in an [os.Root] has it. A root follows no link out of its folder, so links are resolved first.
func OpenShared(path string) (*os.File, error) {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return os.OpenInRoot(filepath.Dir(target), filepath.Base(target))
}
