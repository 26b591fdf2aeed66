package report

import (
	"bytes"
	_ "embed"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/template"
)

// folder holds the records and the charts, beside the page.
const folder = "benchmarks"

//go:embed page.md
var pageTemplate string

// Publish writes benchmarks.md in a directory, and the records and the charts in a folder there.
func (run Run) Publish(dir string) error {
	files, err := run.files()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(dir, folder), 0o777); err != nil {
		return err
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o666); err != nil {
			return err
		}
	}
	return nil
}

// page is what the template is given.
type page struct {
	Folder, Headline                                                               string
	Environment                                                                    Environment
	Machine, Main, Targets, Latency, Streams, Baselines, Release, Extra, Workloads table
	charts                                                                         []chart
}

// Chart returns a paragraph that shows a chart, if the run has anything for it.
func (p page) Chart(name string) string {
	for _, c := range p.charts {
		if c.name == name {
			return fmt.Sprintf("\n![%s](%s)\n", c.plot.Title.Text, c.file())
		}
	}
	return ""
}

func (run Run) files() (map[string][]byte, error) {
	charts, err := run.charts()
	if err != nil {
		return nil, err
	}
	var text, records bytes.Buffer
	err = template.Must(template.New("").Parse(pageTemplate)).Execute(&text, page{
		Folder: folder, Headline: run.headline(), Environment: run[0].Environment, Machine: machineTable(run[0].Environment),
		Main:    comparisonTable(run.contests(func(c contest) bool { return !c.Extra })),
		Extra:   comparisonTable(run.contests(func(c contest) bool { return c.Extra && !isStream(c) && !hasBaseline(c) })),
		Targets: run.targetTable(), Latency: run.latencyTable(), Streams: run.streamTable(), Baselines: run.baselineTable(), Release: run.releaseTable(),
		Workloads: run.workloadTable(), charts: charts,
	})
	if err == nil {
		err = run.Write(&records)
	}
	files := map[string][]byte{folder + ".md": text.Bytes(), folder + "/run.jsonl": records.Bytes()}
	for i := 0; i < len(charts) && err == nil; i++ {
		files[charts[i].file()], err = charts[i].svg()
	}
	return files, err
}

func machineTable(e Environment) table {
	var versions []string
	for _, name := range slices.Sorted(maps.Keys(e.Versions)) {
		versions = append(versions, name+" "+e.Versions[name])
	}
	return table{
		{"machine", "commit", "versions", "collector"},
		{fmt.Sprintf("%s, %d CPUs, %s", e.CPU, e.CPUCount, e.Platform), e.Commit, strings.Join(versions, ", "), "GOGC=" + e.GOGC + ", GOMEMLIMIT=" + e.GOMEMLIMIT},
	}
}
