package report

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// WritePage replaces the two marked parts of a Markdown page with the run's
// figures, and writes the chart beside it, under the same name.
func (r Run) WritePage(path string) error {
	rollouts := r.rollouts()
	if len(rollouts) == 0 {
		return errors.New("the saved run has no rollouts to chart: run make bench with every scenario")
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	chartPath := strings.TrimSuffix(path, filepath.Ext(path)) + ".svg"
	headline := fmt.Sprintf("%s\n![Reconciles, writes and time for each peer](%s)\n\nFrom `%s` on %s, with %s and kube-apiserver %s.\n\n",
		r.Headline(), filepath.Base(chartPath), r.Command, r.Hardware, r.Software, rollouts[0].ServerVersion)

	page, err := replacePart(string(data), "headline", headline)
	if err == nil {
		page, err = replacePart(page, "scenarios", r.Scenarios())
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if err := os.WriteFile(chartPath, []byte(chart(rollouts)), 0o644); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(page), 0o644)
}

func replacePart(page, name, text string) (string, error) {
	begin, end := "<!-- begin "+name+": written by make bench-docs -->", "<!-- end "+name+" -->"
	before, rest, _ := strings.Cut(page, begin)
	_, after, ok := strings.Cut(rest, end)
	if !ok {
		return "", fmt.Errorf("no place for the %s: add the lines %s and %s", name, begin, end)
	}
	return before + begin + "\n\n" + text + end + after, nil
}
