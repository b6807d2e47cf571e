// Package files compares sets of files with those on disk, and writes them all or nothing.
package files

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
)

// Changes are the new contents of files, by absolute path.
type Changes map[string][]byte

// Set notes a file's new content, and reports whether that differs from what it holds.
func (c Changes) Set(path string, content []byte) bool {
	if current, err := os.ReadFile(path); err == nil && bytes.Equal(Plain(current), Plain(content)) {
		return false
	}
	c[path] = content
	return true
}

// Paths returns the files that change, in order.
func (c Changes) Paths() []string { return slices.Sorted(maps.Keys(c)) }

// Diff prints the changes as a patch for the folder root.
func (c Changes) Diff(w io.Writer, root string) error {
	for _, path := range c.Paths() {
		name, err := filepath.Rel(root, path)
		if err != nil {
			return err
		}
		name = filepath.ToSlash(name)
		from := "a/" + name
		before, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			from = "/dev/null"
		} else if err != nil {
			return err
		}
		if err := Diff(w, from, before, "b/"+name, c[path]); err != nil {
			return err
		}
	}
	return nil
}

// Diff prints a unified diff of two texts, under their names.
func Diff(w io.Writer, from string, before []byte, to string, after []byte) error {
	return difflib.WriteUnifiedDiff(w, difflib.UnifiedDiff{FromFile: from, A: lines(before), ToFile: to, B: lines(after), Context: 3})
}

func lines(text []byte) []string {
	split := slices.Collect(strings.Lines(string(text)))
	if len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")) {
		split[len(split)-1] += "\n\\ No newline at end of file\n"
	}
	return split
}

// Write stores every file or none. All are first written beside their places,
// which is where a full disk or a lack of permission shows, and then renamed.
func (c Changes) Write() (err error) {
	var files []*staged
	defer func() {
		for _, file := range slices.Backward(files) {
			err = errors.Join(err, file.finish(err != nil))
		}
	}()
	for _, path := range c.Paths() {
		file := &staged{path: path, mode: 0o644}
		files = append(files, file)
		if err := file.prepare(c[path]); err != nil {
			return fmt.Errorf("writing %s: %w", path, err)
		}
	}
	for _, file := range files {
		if err := os.Rename(file.temp, file.path); err != nil {
			return fmt.Errorf("writing %s: %w", file.path, err)
		}
		file.placed = true
	}
	return nil
}

// A staged file is on its way into place, and knows how to go back.
type staged struct {
	path, temp string
	mode       fs.FileMode
	before     []byte
	existed    bool
	newFolder  string // the topmost folder that was made for it
	placed     bool
}

func (s *staged) prepare(content []byte) error {
	if info, err := os.Stat(s.path); err == nil {
		s.existed, s.mode = true, info.Mode().Perm()
		if s.before, err = os.ReadFile(s.path); err != nil {
			return err
		}
		// Renaming onto a link would replace the link and not its file.
		if s.path, err = filepath.EvalSymlinks(s.path); err != nil {
			return err
		}
	}
	for folder := filepath.Dir(s.path); missing(folder); folder = filepath.Dir(folder) {
		s.newFolder = folder
	}
	if err := os.MkdirAll(filepath.Dir(s.path), 0o777); err != nil {
		return err
	}
	// The leading dot hides the file from a go command that runs meanwhile.
	temp, err := os.CreateTemp(filepath.Dir(s.path), ".opsgen-*")
	if err != nil {
		return err
	}
	s.temp = temp.Name()
	_, err = temp.Write(content)
	return errors.Join(err, temp.Chmod(s.mode), temp.Close())
}

func missing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// finish undoes whatever was done for the file, if the write as a whole failed.
func (s *staged) finish(failed bool) error {
	switch {
	case !failed:
		return nil
	case s.newFolder != "":
		return os.RemoveAll(s.newFolder)
	case s.placed && s.existed:
		return os.WriteFile(s.path, s.before, s.mode)
	case s.placed:
		return os.Remove(s.path)
	case s.temp != "":
		return os.Remove(s.temp)
	}
	return nil
}
