package proofs_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// cited lists the folders whose declarations the README and the theories may name.
var cited = []string{
	"progress", "progress/explore", "timely", "timely/timelytest", "arrange", "internal/rel", "differential",
	"internal/diff", "internal/kernel", "proofs",
}

var (
	testName = regexp.MustCompile(`^Test\w+$`)
	fileName = regexp.MustCompile(`^[\w/]+\.(v|ml|go|sh|txt)$`)
	goName   = regexp.MustCompile(`^\w+(\.\w+)+$`)
	coqName  = regexp.MustCompile(`^[a-z]+(_[a-z]+)+$`)
)

func TestEveryNameThatIsCitedExists(t *testing.T) {
	declared := goDeclarations()
	var theories string
	for _, file := range must(filepath.Glob("*.v")) {
		theories += string(must(os.ReadFile(file)))
	}
	exists := func(name string) bool {
		switch {
		case fileName.MatchString(name):
			_, err := os.Stat(name)
			return err == nil
		case testName.MatchString(name), goName.MatchString(name):
			return slices.ContainsFunc(declared, func(full string) bool { return strings.HasSuffix("."+full, "."+name) })
		case coqName.MatchString(name):
			return strings.Contains(theories, " "+name+" ")
		}
		return true
	}
	readme := string(must(os.ReadFile("README.md")))
	inReadme := regexp.MustCompile("`([\\w./]+)`").FindAllStringSubmatch(readme, -1)
	inTheories := regexp.MustCompile(`\[([A-Za-z]+\.[A-Za-z]+)\]`).FindAllStringSubmatch(theories, -1)
	for _, match := range slices.Concat(inReadme, inTheories) {
		if !exists(match[1]) {
			t.Errorf("%s is cited, but does not exist", match[1])
		}
	}
}

// goDeclarations returns names such as "progress.View" and "progress.View.Publish".
func goDeclarations() (names []string) {
	for _, folder := range cited {
		for _, path := range must(filepath.Glob(filepath.Join("..", folder, "*.go"))) {
			file := must(parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution))
			ast.Inspect(file, func(node ast.Node) bool {
				switch node := node.(type) {
				case *ast.TypeSpec:
					names = append(names, file.Name.Name+"."+node.Name.Name)
				case *ast.FuncDecl:
					names = append(names, file.Name.Name+"."+receiver(node)+node.Name.Name)
				}
				return true
			})
		}
	}
	return names
}

// receiver returns a method's type and a dot, or nothing for a function.
func receiver(f *ast.FuncDecl) string {
	if f.Recv != nil {
		for node := range ast.Preorder(f.Recv.List[0].Type) {
			if name, ok := node.(*ast.Ident); ok {
				return name.Name + "."
			}
		}
	}
	return ""
}
