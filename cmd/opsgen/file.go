package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/opsgen/opsgen/generator"
)

// readCurrent returns the file on disk, without the line endings and byte order
// mark that a checkout or an editor on Windows may have added.
func readCurrent(path string) ([]byte, error) {
	current, err := os.ReadFile(path)
	return bytes.ReplaceAll(bytes.TrimPrefix(current, []byte("\ufeff")), []byte("\r\n"), []byte("\n")), err
}

// check prints how the file on disk differs from file, and fails if it does.
func check(file generator.File, stdout io.Writer) error {
	current, err := readCurrent(file.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s does not exist; run opsgen without -check", file.Path)
	case err != nil:
		return err
	case bytes.Equal(current, file.Source):
		return nil
	}
	fmt.Fprintf(stdout, "--- on disk\n+++ generated\n%s", lineDiff(string(current), string(file.Source)))
	return fmt.Errorf("%s is stale; run opsgen without -check", file.Path)
}

// save writes file, unless it is on disk already: a new modification time
// would set off builds and file watchers.
func save(file generator.File) error {
	current, err := readCurrent(file.Path)
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	case bytes.Equal(current, file.Source):
		return nil
	case len(current) > 0 && !bytes.Contains(current, []byte(generator.Banner)) && filepath.Base(file.Path) != generator.DefaultOutput:
		return fmt.Errorf("%s was not written by opsgen; choose another -output, or delete the file", file.Path)
	}
	if err := replace(file.Path, file.Source); err != nil {
		return fmt.Errorf("writing %s: %w", file.Path, err)
	}
	return nil
}

// replace renames a finished file into place, so that nobody sees half of it.
func replace(path string, content []byte) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	// The leading dot hides the file from a go command that runs meanwhile.
	temp, err := os.CreateTemp(dir, ".opsgen-*")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	_, err = temp.Write(content)
	if err := errors.Join(err, temp.Chmod(0o644), temp.Close()); err != nil {
		return err
	}
	return os.Rename(temp.Name(), path)
}
