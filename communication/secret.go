package communication

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gyre-dataflow/gyre/internal/disk"
)

// leastSecret is the length of the shortest secret that is accepted.
const leastSecret = 16

// A secret is what the processes of a cluster without TLS have in common.
type secret struct {
	key string
	// origin describes it for an error, without giving it away.
	origin string
}

// secret returns nil if the cluster does not authenticate with one.
func (c Cluster) secret() (*secret, error) {
	switch {
	case c.TLS != nil || c.Insecure:
		return nil, nil
	case c.Secret != "":
		return &secret{c.Secret, "the one that it was given"}, nil
	}
	s, err := userSecret()
	if err != nil {
		return nil, fmt.Errorf("the secret that keeps other users out of the cluster: %w", err)
	}
	return s, nil
}

// userSecret returns the secret of all this user's processes, and makes it on first use. It is in the user's
// cache directory or, for a user who cannot write to one, as in many containers, in the temporary directory.
func userSecret() (*secret, error) {
	cache, err := os.UserCacheDir()
	path := filepath.Join(cache, "gyre", "cluster-secret")
	if err == nil {
		err = createSecret(path)
	}
	if err != nil {
		path = filepath.Join(os.TempDir(), fmt.Sprint("gyre-cluster-secret-", os.Getuid()))
		if fallbackErr := createSecret(path); fallbackErr != nil {
			return nil, fmt.Errorf("%w; %w", err, fallbackErr)
		}
	}
	return readSecret(path)
}

// createSecret does nothing if the file exists. The file appears whole, and of several processes that
// race to make it one wins.
func createSecret(path string) error {
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if err := disk.WriteWhole(path, []byte(rand.Text()), disk.DraftOptions{Perm: 0o600, Exclusive: true}); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// readSecret refuses a file that another user could have read or planted.
func readSecret(path string) (*secret, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || !isPrivate(info) {
		return nil, fmt.Errorf("%s is not a file of this user's alone; remove it, and a new one will be made", path)
	}
	key, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if len(key) < leastSecret {
		return nil, fmt.Errorf("%s is too short; remove it, and a new one will be made", path)
	}
	return &secret{string(key), "the one in " + path}, nil
}
