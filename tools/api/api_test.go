//go:build full

package api

import (
	"archive/zip"
	"bytes"
	"errors"
	"flag"
	"fmt"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/go/packages"
)

const (
	module = "github.com/gyre-dataflow/gyre"
	// The record is kept twice: as types for apidiff, and as text for reviewers.
	typesFile, textFile = "../../internal/api/testdata/api.zip", "../../internal/api/testdata/api.txt"
)

var record = flag.Bool("record", false, "rewrite the record, if the change is compatible")

func TestTheAPIKeepsToItsRecord(t *testing.T) {
	current := load(t)
	if broken := incompatibilities(recorded(t), current); len(broken) > 0 {
		t.Fatalf("programs written against the record could break:\n%s", strings.Join(broken, "\n"))
	}
	if *record {
		must(t, errors.Join(os.WriteFile(typesFile, archive(t, current), 0o600), os.WriteFile(textFile, []byte(describe(current)), 0o600)))
	}
	if text, err := os.ReadFile(textFile); string(text) != describe(current) {
		t.Errorf("the API has changed compatibly, so run go test -tags full ./tools/api -record (%v)", err)
	}
}

func TestARemovalIsFound(t *testing.T) {
	all := recorded(t)
	i := slices.IndexFunc(all, func(p *types.Package) bool { return p.Name() == "iterate" })
	emptied := slices.Replace(slices.Clone(all), i, i+1, types.NewPackage(all[i].Path(), "iterate"))
	if broken := strings.Join(incompatibilities(all, emptied), "\n"); !strings.Contains(broken, "Fixpoint: removed") {
		t.Errorf("got %q", broken)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func load(t *testing.T) (public []*types.Package) {
	t.Helper()
	all, err := packages.Load(&packages.Config{Context: t.Context(), Mode: packages.NeedName | packages.NeedModule}, module+"/...")
	must(t, err)
	var paths []string
	for _, p := range all {
		if p.PkgPath != module && p.Name != "main" && p.Module.Path == module && !strings.Contains(p.PkgPath, "/internal/") {
			paths = append(paths, p.PkgPath)
		}
	}
	loaded, err := packages.Load(&packages.Config{Context: t.Context(), Mode: packages.NeedName | packages.NeedTypes}, paths...)
	must(t, err)
	for _, p := range loaded {
		if len(p.Errors) > 0 {
			t.Fatal(p.Errors)
		}
		public = append(public, p.Types)
	}
	return public
}

// archive has a file of export data for each package, without positions.
func archive(t *testing.T, all []*types.Package) []byte {
	t.Helper()
	var archived bytes.Buffer
	files := zip.NewWriter(&archived)
	for _, p := range all {
		file, err := files.Create(p.Path() + ".types")
		must(t, err)
		must(t, gcexportdata.Write(file, token.NewFileSet(), p))
	}
	must(t, files.Close())
	return archived.Bytes()
}

// recorded returns nothing if the first record is being made.
func recorded(t *testing.T) (all []*types.Package) {
	t.Helper()
	files, err := zip.OpenReader(typesFile)
	if *record && errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	must(t, err)
	imports := map[string]*types.Package{}
	for _, entry := range files.File {
		data, err := fs.ReadFile(files, entry.Name)
		must(t, err)
		p, err := gcexportdata.Read(bytes.NewReader(data), token.NewFileSet(), imports, strings.TrimSuffix(entry.Name, ".types"))
		must(t, err)
		all = append(all, p)
	}
	must(t, files.Close())
	return all
}

func incompatibilities(before, after []*types.Package) (messages []string) {
	for _, change := range apidiff.ModuleChanges(&apidiff.Module{Path: module, Packages: before}, &apidiff.Module{Path: module, Packages: after}).Changes {
		if !change.Compatible {
			messages = append(messages, change.Message)
		}
	}
	return messages
}

// describe gives each exported name, field and method a line, in order.
func describe(all []*types.Package) string {
	var lines []string
	for _, p := range all {
		for _, name := range p.Scope().Names() {
			if object := p.Scope().Lookup(name); object.Exported() {
				lines = appendObject(lines, strings.TrimPrefix(p.Path(), module+"/")+"."+name, object)
			}
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, "")
}

func appendObject(lines []string, name string, object types.Object) []string {
	spell := func(t types.Type) string { return types.TypeString(t, (*types.Package).Name) }
	if _, isType := object.(*types.TypeName); !isType {
		return append(lines, fmt.Sprintln(name, spell(object.Type())))
	}
	lines = append(lines, fmt.Sprintln(name, "type", spell(object.Type())))
	var members []types.Object
	for _, receiver := range []types.Type{object.Type(), types.NewPointer(object.Type())} {
		for method := range types.NewMethodSet(receiver).Methods() {
			members = append(members, method.Obj())
		}
	}
	if structure, ok := object.Type().Underlying().(*types.Struct); ok {
		for field := range structure.Fields() {
			members = append(members, field)
		}
	}
	for _, member := range members {
		if line := fmt.Sprintln(name+"."+member.Name(), spell(member.Type())); member.Exported() && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return lines
}
