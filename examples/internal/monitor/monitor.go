// Package monitor tells Prometheus which sites to probe. That state is outside
// the cluster, which is why a Website needs a finalizer.
package monitor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	webv1 "github.com/opsgen/opsgen/examples/api/v1"
)

// Folder is a folder that Prometheus's file-based discovery reads.
type Folder string

// Register adds the site unless it is there, and returns when it was added.
func (f Folder) Register(_ context.Context, site *webv1.Website) (time.Time, error) {
	path := f.path(site)
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		target := fmt.Appendf(nil, `[{"targets": ["%s.%s.svc:80"]}]`, site.Name, site.Namespace)
		if err := os.WriteFile(path+".tmp", target, 0o644); err != nil {
			return time.Time{}, err
		}
		if err := os.Rename(path+".tmp", path); err != nil {
			return time.Time{}, err
		}
		info, err = os.Stat(path)
	}
	if err != nil {
		return time.Time{}, err
	}
	return info.ModTime(), nil
}

// Deregister removes the site if it is there.
func (f Folder) Deregister(_ context.Context, site *webv1.Website) error {
	return os.RemoveAll(f.path(site))
}

func (f Folder) path(site *webv1.Website) string {
	return filepath.Join(string(f), site.Namespace+"_"+site.Name+".json")
}
