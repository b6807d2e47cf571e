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
	"github.com/opsgen/opsgen/internal/files"
)

// readCurrent returns the file on disk, without the line endings and byte order
// mark that a checkout or an editor on Windows may have added.
func readCurrent(path string) ([]byte, error) {
	current, err := os.ReadFile(path)
	return files.Plain(current), err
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
	if err := files.Diff(stdout, "on disk", current, "generated", file.Source); err != nil {
		return err
	}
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
	return files.Changes{file.Path: file.Source}.Write()
}
