package manual

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"
)

const root = "../../.."

var project = os.DirFS(root)

func read(t *testing.T, file string) string {
	t.Helper()
	text, err := fs.ReadFile(project, file)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

// filesOf returns the project's files that have an extension.
func filesOf(t *testing.T, extension string) (files []string) {
	t.Helper()
	err := fs.WalkDir(project, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case entry.IsDir() && (entry.Name() == "testdata" || entry.Name() == "target" || strings.ContainsAny(entry.Name()[:1], "._")):
			return fs.SkipDir
		case path.Ext(name) == extension:
			files = append(files, name)
		}
		return nil
	})
	if err != nil || len(files) == 0 {
		t.Fatalf("found %d %s files: %v", len(files), extension, err)
	}
	return files
}

// A block is fenced text.
type block struct {
	language, text string
	notRun         bool
}

var fenced = regexp.MustCompile("(?ms)^(<!-- not run: [^\n]+ -->\n)?```(\\w*)\n(.*?)^```$")

func blocksOf(t *testing.T, page string) (blocks []block) {
	t.Helper()
	for _, match := range fenced.FindAllStringSubmatch(read(t, page), -1) {
		blocks = append(blocks, block{match[2], match[3], match[1] != ""})
	}
	return blocks
}

var indentation = regexp.MustCompile(`(?m)^\t+`)

// allCode returns the Go files, without indentation.
func allCode(t *testing.T) string {
	t.Helper()
	var code strings.Builder
	for _, file := range filesOf(t, ".go") {
		code.WriteString(indentation.ReplaceAllString(read(t, file), ""))
	}
	return code.String()
}

func TestEveryProgramInTheManualIsCompiled(t *testing.T) {
	code := allCode(t)
	for _, page := range filesOf(t, ".md") {
		for _, b := range blocksOf(t, page) {
			if b.language == "go" && !strings.Contains(code, "\n"+indentation.ReplaceAllString(b.text, "")) {
				t.Errorf("%s: no Go file has:\n%s", page, b.text)
			}
		}
	}
}

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	for _, page := range filesOf(t, ".md") {
		if strings.Contains(page, "/internal/") {
			continue // A template.
		}
		prose := regexp.MustCompile("`[^`]*`").ReplaceAllString(fenced.ReplaceAllString(read(t, page), ""), "")
		for _, match := range link.FindAllStringSubmatch(prose, -1) {
			target := page
			if match[1] != "" {
				target = path.Join(path.Dir(page), match[1])
			}
			if _, err := fs.Stat(project, target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if match[2] != "" && !hasHeading(read(t, target), match[2]) {
				t.Errorf("%s: %s has no heading %s", page, target, match[2])
			}
		}
	}
}

func hasHeading(page, anchor string) bool {
	for _, match := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(page, -1) {
		if words := regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(match[1]), ""); strings.ReplaceAll(words, " ", "-") == anchor {
			return true
		}
	}
	return false
}

func TestEveryQualifiedNameIsInTheAPI(t *testing.T) {
	declared, packages := map[string]bool{}, map[string]bool{}
	for line := range strings.Lines(read(t, "tools/api/testdata/api.txt")) {
		name := path.Base(strings.Fields(line)[0])
		pkg, _, _ := strings.Cut(name, ".")
		declared[name], packages[pkg] = true, true
	}
	for _, page := range filesOf(t, ".md") {
		for _, match := range regexp.MustCompile("`\\*?(([a-z]+)(\\.[A-Z]\\w*)+)").FindAllStringSubmatch(read(t, page), -1) {
			if packages[match[2]] && !declared[match[1]] && page != "proofs/README.md" { // That one also cites what is not exported, and has a test of its own.
				t.Errorf("%s: there is no %s", page, match[1])
			}
		}
	}
}
