// Package docs checks that the manual's links lead somewhere and that its code compiles.
package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const root = "../../"

func read(t *testing.T, patterns ...string) map[string]string {
	t.Helper()
	files := map[string]string{}
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(root + pattern)
		if len(paths) == 0 {
			t.Fatalf("no file matches %s", pattern)
		}
		for _, path := range paths {
			data, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			files[path] = string(data)
		}
	}
	return files
}

func squeeze(code string) string { return strings.Join(strings.Fields(code), " ") }

func TestSnippetsAreFromCompiledExamples(t *testing.T) {
	var compiled strings.Builder
	for _, code := range read(t, "runtime/*/example_test.go") {
		compiled.WriteString(squeeze(code))
	}
	for page, text := range read(t, "docs/migrating.md", "docs/observability.md", "docs/last-applied.md") {
		snippets := regexp.MustCompile("(?s)```go\r?\n(.*?)```").FindAllStringSubmatch(text, -1)
		if len(snippets) == 0 {
			t.Errorf("%s has no snippet", page)
		}
		for _, snippet := range snippets {
			if !strings.Contains(compiled.String(), squeeze(snippet[1])) {
				t.Errorf("%s has code that no example has:\n%s", page, snippet[1])
			}
		}
	}
}

func TestLinks(t *testing.T) {
	for page, text := range read(t, "*.md", "docs/*.md", "examples/*.md") {
		for _, link := range regexp.MustCompile(`\]\(([^):#]+)(#[^)]*)?\)`).FindAllStringSubmatch(text, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), link[1])); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}
