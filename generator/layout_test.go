package generator_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/opsgen/opsgen/generator"
)

// A project is a copy of the golden case "basic" as a module of its own, with
// the same import paths. It has no dependencies, so nothing in it compiles.
type project struct {
	*testing.T
	cfg generator.Config
}

const (
	projectModule = "github.com/opsgen/opsgen/testdata/golden/basic"
	typesFile     = "api/v1/types.go"
	outputFile    = "ops/" + generator.DefaultOutput
)

func newProject(t *testing.T) *project {
	p := &project{t, generator.Config{
		Dir: filepath.Join(t.TempDir(), "a folder with spaces"), Args: []string{"./api/v1"}, Output: outputFile,
		Env: append(os.Environ(), "GOFLAGS=", "GOPROXY=off", "GOWORK="),
	}}
	must(t, os.CopyFS(p.path("api"), os.DirFS(goldenDir+"/basic/api")))
	p.write("go.mod", goMod(projectModule))
	return p
}

func goMod(module string) string { return "module " + module + "\n\ngo 1.26.0\n" }

func (p *project) path(name string) string { return filepath.Join(p.cfg.Dir, name) }

func (p *project) write(name, content string) { write(p.T, p.path(name), content) }

func (p *project) edit(name string, change func(string) string) {
	p.write(name, change(read(p.T, p.path(name))))
}

// splitAPIModule makes the API a module that the project requires and replaces.
func (p *project) splitAPIModule() {
	p.write("api/go.mod", goMod(projectModule+"/api"))
	p.write("go.mod", goMod(projectModule)+"require "+projectModule+"/api v0.0.0\nreplace "+projectModule+"/api => ./api\n")
}

func (p *project) vendorAPIModule() {
	p.splitAPIModule()
	p.write("vendor/modules.txt", "# "+projectModule+"/api v0.0.0 => ./api\n## explicit; go 1.26.0\n"+
		projectModule+"/api/v1\n# "+projectModule+"/api => ./api\n")
	must(p.T, os.CopyFS(p.path("vendor/"+projectModule+"/api/v1"), os.DirFS(p.path("api/v1"))))
}

func (p *project) requireBuildTag() {
	p.edit(typesFile, func(src string) string { return "//go:build extra\n\n" + src })
}

func windowsText(src string) string { return "\ufeff" + strings.ReplaceAll(src, "\n", "\r\n") }

func TestLayoutDoesNotChangeTheOutput(t *testing.T) {
	layouts := map[string]func(*project){
		"import path":        func(p *project) { p.cfg.Args = []string{projectModule + "/api/v1"} },
		"absolute path":      func(p *project) { p.cfg.Args = []string{p.path("api/v1")} },
		"trailing slash":     func(p *project) { p.cfg.Args = []string{"./api/v1/"} },
		"wildcard":           func(p *project) { p.cfg.Args = []string{"./..."} },
		"repeated arguments": func(p *project) { p.cfg.Args = []string{"./api/v1.Widget", "./api/...", projectModule + "/api/v1"} },
		"from the output's folder": func(p *project) {
			p.write("ops/doc.go", "package ops\n")
			p.cfg.Dir, p.cfg.Args, p.cfg.Output = p.path("ops"), []string{"../api/v1"}, ""
		},
		"through a symbolic link": func(p *project) {
			must(p.T, os.Symlink(p.cfg.Dir, p.cfg.Dir+" link"))
			p.cfg.Dir += " link"
		},
		"separate API module": (*project).splitAPIModule,
		"separate API module by wildcard": func(p *project) {
			p.splitAPIModule()
			p.cfg.Args = []string{"./api/..."}
		},
		"workspace": func(p *project) {
			p.write("api/go.mod", goMod(projectModule+"/api"))
			p.write("go.work", "go 1.26.0\nuse .\nuse ./api\n")
		},
		"vendored by directory": (*project).vendorAPIModule,
		"vendored by import path": func(p *project) {
			p.vendorAPIModule()
			must(p.T, os.RemoveAll(p.path("api/v1")))
			p.cfg.Args = []string{projectModule + "/api/v1"}
		},
		"build tags in GOFLAGS": func(p *project) {
			p.requireBuildTag()
			p.write("api/v1/other.go", "//go:build !extra\n\npackage v1\n\ntype Widget int\n")
			p.cfg.Env = append(p.cfg.Env, "GOFLAGS=-tags=extra")
		},
		"no deep copies yet":    func(p *project) { must(p.T, os.Remove(p.path("api/v1/deepcopy.go"))) },
		"broken deep copies":    func(p *project) { p.write("api/v1/deepcopy.go", "package v1\n\nfunc (in *Gone) DeepCopy( {\n") },
		"stale earlier output":  func(p *project) { p.write(outputFile, "package old\n\nimport \"gone\"\n\nfunc Widgets() {}\n") },
		"broken earlier output": func(p *project) { p.write(outputFile, "<<<<<<< HEAD\n"); p.cfg.Args = []string{"./..."} },
		"broken neighbour":      func(p *project) { p.write("ops/use.go", "package ops\n\nfunc use() { Widgets(\n") },
		"ignored neighbour":     func(p *project) { p.write("ops/gen.go", "//go:build ignore\n\npackage main\n\nvar client int\n") },
		"tagged neighbour": func(p *project) {
			p.write("ops/a.go", "//go:build tools\n\npackage tools\n")
			p.write("ops/doc.go", "package ops\n")
		},
		"external test": func(p *project) { p.write("ops/a_test.go", "package ops_test\n\nvar client int\n") },
		"CRLF and BOM":  func(p *project) { p.edit(typesFile, windowsText) },
		"source that is not gofmt-clean": func(p *project) {
			p.edit(typesFile, strings.NewReplacer("\ntype ", "\n  type\t", "// +", " //\t+", "true\n", "true \n").Replace)
		},
	}
	want := read(t, goldenDir+"/basic/"+outputFile)
	for name, arrange := range layouts {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t)
			arrange(p)
			file, err := generator.Generate(t.Context(), p.cfg)
			must(t, err)
			if diff := cmp.Diff(want, string(file.Source)); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

// These inputs cannot be golden cases: tools that walk the checkout would trip over them.
func TestBrokenProjectsAreRefused(t *testing.T) {
	cases := map[string]struct {
		arrange func(*project)
		want    string
	}{
		"syntax errors in two files": {
			func(p *project) {
				p.write("api/v1/a.go", "package v1\n\ntype A struct {\n")
				p.write("api/v1/b.go", "package v1\n\ntype B = 1\n")
			},
			"api/v1/a.go:3:17: expected '}', found 'EOF'; fix the syntax of this file\napi/v1/b.go:3:10: expected type, found 1;",
		},
		"UTF-16 source": {
			func(p *project) { p.write(typesFile, "\xff\xfep\x00a\x00c\x00k\x00") },
			"api/v1/types.go:1:1: illegal UTF-8 encoding",
		},
		"two directives, one output": {
			func(p *project) {
				p.write("doc.go", "package p\n\n//go:generate go tool opsgen -output ops/zz_generated.ops.go ./api/v1\r\n"+
					"//go:generate go tool opsgen -output=other.go ./api/v1\n//go:generate go tool opsgen -check -output ops/zz_generated.ops.go ./api/v1\n"+
					"//go:generate go run example.com/cmd/opsgen@v1 k8s.io/api/apps/v1 -output=./ops/zz_generated.ops.go\n")
			},
			"doc.go:6:1: this directive would overwrite the output of the one at doc.go:3;",
		},
		"import cycle in a file with no type": {
			func(p *project) { p.write("api/v1/a.go", "package v1\n\nimport _ \""+projectModule+"/ops\"\n") },
			"api/v1/a.go:3:8: " + projectModule + "/api/v1 imports the output's package",
		},
		"earlier output under another name": {
			func(p *project) {
				p.write("ops/old.go", generator.Banner+"\n\npackage ops\n\ntype WidgetClient struct{}\n")
			},
			"ops/old.go:5:6: WidgetClient is declared in this earlier output",
		},
		"build tag not set":       {(*project).requireBuildTag, "no kinds were found"},
		"module not required":     {func(p *project) { p.cfg.Args = []string{"example.com/api/v1"} }, "that go.mod requires its module"},
		"kind with no Go type":    {func(p *project) { p.cfg.Args = []string{"cert-manager.io/v1.Certificate"} }, "use write.Unstructured(c, gvk)"},
		"API module not required": {func(p *project) { p.write("api/go.mod", goMod("example.com/api")) }, "that go.mod requires and replaces"},
		"API module not replaced": {
			func(p *project) {
				p.vendorAPIModule()
				p.edit("go.mod", strings.NewReplacer("replace", "// replace").Replace)
				p.edit("vendor/modules.txt", strings.NewReplacer("# "+projectModule+"/api => ./api\n", "", " => ./api", "").Replace)
			},
			"the build uses a published version of " + projectModule + "/api, not this directory",
		},
		"base not required": {
			func(p *project) {
				p.write("api/v1/a.go", "package v1\n\nimport base \"example.com/base\"\n\n// +genclient\ntype A base.A\n")
			},
			"api/v1/a.go:6:8: cannot read package example.com/base",
		},
		"misspelt marker in a replaced module": {
			func(p *project) {
				p.splitAPIModule()
				p.edit(typesFile, strings.NewReplacer(":status", ":staus").Replace)
			},
			"did you mean +kubebuilder:subresource:status?",
		},
		"misspelt scale marker": {
			func(p *project) {
				p.edit(typesFile, strings.NewReplacer(":status", ":scael:specpath=.spec.size,statuspath=.status.size").Replace)
			},
			"did you mean +kubebuilder:subresource:scale:specpath?",
		},
		"no module":        {func(p *project) { must(p.T, os.Remove(p.path("go.mod"))) }, "is in no Go module"},
		"broken go.mod":    {func(p *project) { p.write("go.mod", goMod(projectModule)+"nonsense\n") }, "go.mod:4"},
		"output is not Go": {func(p *project) { p.cfg.Output = "ops" }, "ends in .go"},
		"bad package name": {func(p *project) { p.cfg.Package = "my-ops" }, `"my-ops" cannot name a package`},
		"missing header":   {func(p *project) { p.cfg.Header = "none.txt" }, "cannot read the header"},
		"unclosed header": {
			func(p *project) { p.cfg.Header = "h.txt"; p.write("h.txt", "\n/* Copyright") },
			"h.txt:2:1: comment not terminated",
		},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t)
			c.arrange(p)
			if _, err := generator.Generate(t.Context(), p.cfg); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v\nwant an error with %q", err, c.want)
			}
		})
	}
}

func TestBrokenOutputInTheAPIPackageIsReplaced(t *testing.T) {
	p := newProject(t)
	p.cfg.Output = "api/v1/a_ops.go" // The go command takes the package's name from the first file.
	want, err := generator.Generate(t.Context(), p.cfg)
	must(t, err)
	for _, earlier := range []string{string(want.Source), "", "package main\n", "package v1\n\ntype WidgetClient struct {"} {
		p.write(p.cfg.Output, earlier)
		got, err := generator.Generate(t.Context(), p.cfg)
		must(t, err)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("after %q (-want +got):\n%s", earlier, diff)
		}
	}
}

func TestHeader(t *testing.T) {
	for _, c := range []struct{ header, year, want string }{
		{"// Copyright YEAR Example.", "2020-2026", "// Copyright 2020-2026 Example.\n\n"},
		{"// Copyright YEAR Example.\n\n\n", "", "// Copyright Example.\n\n"},
		{"// YEARLY", "2026", "// YEARLY\n\n"},
		{windowsText("/*\nCopyright YEAR.\n*/\n"), "2026", "/*\nCopyright 2026.\n*/\n\n"},
		{"// One\r// Two\r", "", "// One\n// Two\n\n"},
		{"//go:build extra\n\n// Licence", "", "//go:build extra\n\n// Licence\n\n"},
		{"\n", "", ""},
	} {
		p := newProject(t)
		p.cfg.Header, p.cfg.Year = "header.txt", c.year
		p.write("header.txt", c.header)
		file, err := generator.Generate(t.Context(), p.cfg)
		must(t, err)
		if got, _, _ := strings.Cut(string(file.Source), generator.Banner); got != c.want {
			t.Errorf("header %q with year %q gives %q, want %q", c.header, c.year, got, c.want)
		}
	}
}
