package differential_test

import (
	"go/ast"
	"go/doc"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"testing"
)

func TestEveryOperatorHasACommentAndAnExample(t *testing.T) {
	for _, name := range []string{"timely", "differential", "iterate", "eventtime", "graph"} {
		t.Run(name, func(t *testing.T) {
			operators := documentedOperators(readDocumentation(t, name))
			if len(operators) == 0 {
				t.Fatal("found no operators")
			}
			for _, f := range operators {
				if f.Doc == "" {
					t.Errorf("%s has no doc comment", qualifiedName(f))
				}
				if !slices.ContainsFunc(f.Examples, func(e *doc.Example) bool { return e.Output != "" }) {
					t.Errorf("%s has no example with output", qualifiedName(f))
				}
			}
		})
	}
}

// readDocumentation returns the exported API of a neighbouring package, with its examples.
func readDocumentation(t *testing.T, name string) *doc.Package {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join("..", name, "*.go"))
	if err != nil {
		t.Fatal(err)
	}
	fset, files := token.NewFileSet(), make([]*ast.File, len(paths))
	for i, path := range paths {
		if files[i], err = parser.ParseFile(fset, path, nil, parser.ParseComments); err != nil {
			t.Fatal(err)
		}
	}
	pkg, err := doc.NewFromFiles(fset, files, name)
	if err != nil {
		t.Fatal(err)
	}
	return pkg
}

// documentedOperators returns the functions and methods that return a collection, stream or delta.
func documentedOperators(pkg *doc.Package) []*doc.Func {
	funcs := slices.Clone(pkg.Funcs)
	for _, typ := range pkg.Types {
		funcs = slices.Concat(funcs, typ.Funcs, typ.Methods)
	}
	return slices.DeleteFunc(funcs, func(f *doc.Func) bool { return !returnsDataflowEdge(f.Decl.Type) })
}

func returnsDataflowEdge(signature *ast.FuncType) bool {
	if signature.Results == nil {
		return false
	}
	for node := range ast.Preorder(signature.Results) {
		if id, ok := node.(*ast.Ident); ok && slices.Contains([]string{"Collection", "Stream", "Delta"}, id.Name) {
			return true
		}
	}
	return false
}

func qualifiedName(f *doc.Func) string {
	if f.Recv == "" {
		return f.Name
	}
	return "(" + f.Recv + ")." + f.Name
}
