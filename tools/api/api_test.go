//go:build full

package api

import (
	"archive/zip"
	"bytes"
	"errors"
	"flag"
	"fmt"
	"go/doc"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/go/packages"
)

const (
	module = "github.com/gyre-dataflow/gyre"
	// The record is the types, for apidiff, and a list of the names that are promised.
	typesFile, textFile = "testdata/api.zip", "testdata/api.txt"
)

var record = flag.Bool("record", false, "rewrite the record, if the change is compatible")

func TestTheAPIKeepsToItsRecord(t *testing.T) {
	current, hooks := load(t)
	promised := describe(current, hooks)
	if broken := incompatibilities(t, recorded(t), current); len(broken) > 0 {
		t.Fatalf("programs written against the record could break:\n%s", strings.Join(broken, "\n"))
	}
	if *record {
		must(t, errors.Join(os.WriteFile(typesFile, archive(t, current), 0o600), os.WriteFile(textFile, []byte(promised), 0o600)))
	}
	if text, err := os.ReadFile(textFile); string(text) != promised {
		t.Errorf("the API has changed compatibly, so run go test -tags full ./tools/api -record (%v)", err)
	}
}

func TestARemovalIsFoundUnlessItIsOfAHook(t *testing.T) {
	all := recorded(t)
	var emptied []*types.Package
	for _, p := range all {
		emptied = append(emptied, types.NewPackage(p.Path(), p.Name()))
	}
	broken := strings.Join(incompatibilities(t, all, emptied), "\n")
	for name, promised := range map[string]bool{"iterate.Fixpoint": true, "arrange.Trace": true, "timely.NodeOf": false, "arrange.Spine": false} {
		if strings.Contains(broken, name+": removed") != promised {
			t.Errorf("the removal of %s is reported: %v", name, !promised)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// load returns the libraries, and the names in them that are not offered to users.
func load(t *testing.T) (public []*types.Package, hooks []string) {
	t.Helper()
	all, err := packages.Load(&packages.Config{Context: t.Context(), Mode: packages.NeedName | packages.NeedModule}, module+"/...")
	must(t, err)
	var paths []string
	for _, p := range all {
		if p.PkgPath != module && p.Name != "main" && p.Module.Path == module && !strings.Contains(p.PkgPath, "/internal/") {
			paths = append(paths, p.PkgPath)
		}
	}
	loaded, err := packages.Load(&packages.Config{Context: t.Context(), Mode: packages.NeedName | packages.NeedTypes | packages.NeedSyntax}, paths...)
	must(t, err)
	for _, p := range loaded {
		if len(p.Errors) > 0 {
			t.Fatal(p.Errors)
		}
		public, hooks = append(public, p.Types), append(hooks, hooksOf(t, p)...)
	}
	return public, hooks
}

// hooksOf returns the names whose doc comment calls them engine hooks, and those of arrange that are beneath its types.
func hooksOf(t *testing.T, p *packages.Package) (hooks []string) {
	t.Helper()
	documented, err := doc.NewFromFiles(p.Fset, p.Syntax, p.PkgPath)
	must(t, err)
	note := func(name, comment string) {
		outer, _, _ := strings.Cut(name, ".")
		if strings.Contains(comment, "is an engine hook") || p.Name == "arrange" && !slices.Contains([]string{"Trace", "NewTrace", "Batch", "Update"}, outer) {
			hooks = append(hooks, strings.TrimPrefix(p.PkgPath, module+"/")+"."+name)
		}
	}
	funcs := documented.Funcs
	for _, typ := range documented.Types {
		note(typ.Name, typ.Doc)
		funcs = append(funcs, typ.Funcs...)
		for _, method := range typ.Methods {
			note(typ.Name+"."+method.Name, method.Doc)
		}
	}
	for _, f := range funcs {
		note(f.Name, f.Doc)
	}
	return hooks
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

// incompatibilities leaves out the changes of names that are not promised.
func incompatibilities(t *testing.T, before, after []*types.Package) (messages []string) {
	t.Helper()
	if before == nil {
		return nil
	}
	promised, err := os.ReadFile(textFile)
	must(t, err)
	isPromised := func(message string) bool {
		subject, _, _ := strings.Cut(strings.TrimPrefix(message, "./"), ":")
		subject, _, _ = strings.Cut(decorations.ReplaceAllString(subject, ""), ",")
		return !strings.HasPrefix(message, "./") || strings.Contains("\n"+string(promised), "\n"+subject+" ") || strings.Contains(message, ": added")
	}
	for _, change := range apidiff.ModuleChanges(&apidiff.Module{Path: module, Packages: before}, &apidiff.Module{Path: module, Packages: after}).Changes {
		if !change.Compatible && isPromised(change.Message) {
			messages = append(messages, change.Message)
		}
	}
	return messages
}

// decorations are what apidiff puts around the name of a receiver.
var decorations = regexp.MustCompile(`[(*)]|\[.*?\]`)

// describe gives each exported name, field and method a line, in order, but for the hooks and their members.
func describe(all []*types.Package, hooks []string) string {
	var lines []string
	for _, p := range all {
		for _, name := range p.Scope().Names() {
			if object := p.Scope().Lookup(name); object.Exported() {
				lines = appendObject(lines, strings.TrimPrefix(p.Path(), module+"/")+"."+name, object)
			}
		}
	}
	lines = slices.DeleteFunc(lines, func(line string) bool {
		return slices.ContainsFunc(hooks, func(hook string) bool { return strings.HasPrefix(line, hook+" ") || strings.HasPrefix(line, hook+".") })
	})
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
