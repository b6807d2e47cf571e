// Package docs checks that the manual's links lead somewhere and that its code compiles.
package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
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

var pages = []string{"*.md", "docs/*.md", "examples/*.md"}

func TestSnippetsAreFromCompiledCode(t *testing.T) {
	var compiled strings.Builder
	for _, code := range read(t, "runtime/*/example_test.go", "test/recipes/*.go", "examples/internal/*/*.go") {
		compiled.WriteString(squeeze(code))
	}
	checked := 0
	for page, text := range read(t, pages...) {
		for _, snippet := range regexp.MustCompile("(?s)```go\r?\n(.*?)```").FindAllStringSubmatch(text, -1) {
			if checked++; !strings.Contains(compiled.String(), squeeze(snippet[1])) {
				t.Errorf("%s has code that no example has:\n%s", page, snippet[1])
			}
		}
	}
	if checked == 0 {
		t.Error("found no snippet")
	}
}

// anchors returns the fragments that GitHub gives a page's headings.
func anchors(text string) (found []string) {
	prose := regexp.MustCompile("(?s)```.*?```").ReplaceAllString(text, "")
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*?)\r?$`).FindAllStringSubmatch(prose, -1) {
		words := regexp.MustCompile(`[^\pL\pN _-]`).ReplaceAllString(strings.ToLower(heading[1]), "")
		found = append(found, "#"+strings.ReplaceAll(words, " ", "-"))
	}
	return found
}

func TestLinks(t *testing.T) {
	texts := read(t, pages...)
	for page, text := range texts {
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(#[^)]*)?\)`).FindAllStringSubmatch(text, -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if link[2] != "" && !slices.Contains(anchors(texts[target]), link[2]) {
				t.Errorf("%s: %s has no heading for %s", page, target, link[2])
			}
		}
	}
}
