package report

import (
	"bytes"
	"fmt"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/gyre-dataflow/gyre/bench/internal/stats"
	"github.com/gyre-dataflow/gyre/bench/internal/workload"
)

type chart struct {
	name   string
	plot   *plot.Plot
	height vg.Length
}

func (c chart) file() string { return folder + "/" + c.name + ".svg" }

func (c chart) svg() ([]byte, error) {
	const width, margin = 18 * vg.Centimeter, 3 * vg.Millimeter
	canvas := vgsvg.New(width, c.height)
	whole := draw.New(canvas)
	whole.SetColor(color.White)
	whole.Fill(whole.Path())
	c.plot.Draw(draw.Crop(whole, margin, -margin, margin, -margin))
	var svg bytes.Buffer
	_, err := canvas.WriteTo(&svg)
	return svg.Bytes(), err
}

// These can be told apart without colour vision. They are Okabe and Ito's.
var (
	blue, sky, orange, grey = color.RGBA{0, 114, 178, 255}, color.RGBA{86, 180, 233, 255}, color.RGBA{213, 94, 0, 255}, color.Gray{120}
	engineColours           = map[workload.Engine]color.Color{workload.Gyre: blue, workload.Rust: orange, workload.Plain: grey}
)

func newPlot(title, x, y string) *plot.Plot {
	p := plot.New()
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = title, x, y
	p.Legend.Top = true
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = color.Gray{230}, color.Gray{230}
	p.Add(grid)
	return p
}

// charts returns those for which the run has figures.
func (run Run) charts() (charts []chart, err error) {
	for _, draw := range []func() (chart, error){run.speedupChart, run.latencyChart, run.throughputChart, run.timeChart, run.memoryChart} {
		c, err := draw()
		if err != nil {
			return nil, fmt.Errorf("drawing the %s chart: %w", c.name, err)
		}
		if c.plot != nil {
			charts = append(charts, c)
		}
	}
	return charts, nil
}

func (run Run) speedupChart() (chart, error) {
	var names []string
	var counts []int
	contests := run.contests(isHeadline)
	for _, c := range slices.Backward(contests) {
		names, counts = append(names, c.Workload), append(counts, c.Workers)
	}
	names, counts = slices.Compact(names), slices.Compact(slices.Sorted(slices.Values(counts)))
	c := chart{name: "speed-up", height: vg.Length(3+float64(len(names)*(1+len(counts)))/4) * vg.Centimeter}
	if len(names) == 0 {
		return c, nil
	}
	const thickness = 7
	c.plot = newPlot("Speed-up over Rust differential dataflow", "Rust's time / Gyre's", "")
	for i, workers := range counts {
		speedups := make(plotter.Values, len(names))
		for _, contest := range contests {
			if contest.Workers == workers {
				speedups[slices.Index(names, contest.Workload)] = stats.Median(contest.speedup())
			}
		}
		bars, err := plotter.NewBarChart(speedups, thickness)
		if err != nil {
			return c, err
		}
		bars.Horizontal, bars.LineStyle.Width, bars.Color = true, 0, append([]color.Color{sky, blue}, plotutil.DarkColors...)[i%9]
		bars.Offset = thickness * vg.Length(float64(len(counts)-1)/2-float64(i))
		c.plot.Add(bars)
		c.plot.Legend.Add(onWorkers(workers), bars)
	}
	parity, err := plotter.NewLine(plotter.XYs{{X: 1, Y: -0.6}, {X: 1, Y: float64(len(names)) - 0.4}})
	c.plot.Add(parity)
	c.plot.NominalY(names...)
	c.plot.X.Max *= 1.25 // Room for the legend.
	return c, err
}

func onWorkers(n int) string {
	if n == 1 {
		return "1 worker"
	}
	return fmt.Sprint(n, " workers")
}

// lineChart has a line for each engine and worker count, through the points of its records, on logarithmic axes.
func (run Run) lineChart(name string, p *plot.Plot, points func(*Record) plotter.XYs) (chart, error) {
	c := chart{name: name, height: 10 * vg.Centimeter}
	var firsts []*Record
	var lines []plotter.XYs
	for _, r := range run {
		i := slices.IndexFunc(firsts, func(first *Record) bool { return first.Engine == r.Engine && first.Workers == r.Workers })
		if more := slices.DeleteFunc(points(r), func(p plotter.XY) bool { return p.X <= 0 || p.Y <= 0 }); i >= 0 {
			lines[i] = append(lines[i], more...)
		} else if len(more) > 0 {
			firsts, lines = append(firsts, r), append(lines, more)
		}
	}
	for i, r := range firsts {
		line, marks, err := plotter.NewLinePoints(lines[i])
		if err != nil {
			return c, err
		}
		style := int(math.Log2(float64(r.Workers)))
		line.Color, line.Width, line.Dashes = engineColours[r.Engine], 1.5, plotutil.Dashes(style)
		marks.Color, marks.Shape = line.Color, plotutil.Shape(style)
		p.Add(line, marks)
		p.Legend.Add(fmt.Sprintf("%s, %s", r.Engine, onWorkers(r.Workers)), line, marks)
		c.plot = p
	}
	p.Legend.Left = true
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Scale, axis.Min, axis.Max = plot.LogScale{}, axis.Min/1.2, axis.Max*1.2
		if _, isDefault := axis.Tick.Marker.(plot.DefaultTicks); isDefault {
			axis.Tick.Marker = plot.TickerFunc(roundTicks)
		}
	}
	return c, nil
}

// roundTicks labels 1, 2 and 5 times each power of ten, or on a long axis only the powers.
func roundTicks(least, most float64) (ticks []plot.Tick) {
	for power := math.Floor(math.Log10(least)); power <= math.Log10(most); power++ {
		for _, digit := range []float64{1, 2, 5} {
			tick := plot.Tick{Value: digit * math.Pow10(int(power))}
			if digit == 1 || most/least < 1000 {
				tick.Label = abbreviate(tick.Value)
			}
			ticks = append(ticks, tick)
		}
	}
	return ticks
}

func abbreviate(x float64) string {
	switch {
	case x >= 1e6:
		return fmt.Sprint(x/1e6, "M")
	case x >= 1e3:
		return fmt.Sprint(x/1e3, "k")
	}
	return fmt.Sprintf("%.3g", x)
}

// latencyChart stretches the tail: a percentile stands at one over the share of rounds that are slower.
func (run Run) latencyChart() (chart, error) {
	position := func(percentile float64) float64 { return 100 / (100 - percentile) }
	p := newPlot("The latency of one swap in bfs-latency", "percentile", "microseconds")
	var ticks plot.ConstantTicks
	for _, percentile := range []float64{1, 50, 90, 99, 99.9} {
		ticks = append(ticks, plot.Tick{Value: position(percentile), Label: fmt.Sprint(percentile)})
	}
	p.X.Tick.Marker = ticks
	return run.lineChart("latency", p, func(r *Record) (points plotter.XYs) {
		if r.Workload != "bfs-latency" || len(r.Latencies) == 0 {
			return nil
		}
		for _, percentile := range percentiles {
			points = append(points, plotter.XY{X: position(percentile), Y: 1e6 * stats.Median(r.latency(percentile))})
		}
		return points
	})
}

func (run Run) throughputChart() (chart, error) {
	return run.lineChart("throughput", newPlot("BFS throughput against batch size", "swaps in each awaited round", "swaps a second"), func(r *Record) plotter.XYs {
		if r.Sweep != workload.BatchSweep || !r.Engine.Incremental() {
			return nil
		}
		return plotter.XYs{{X: float64(r.Size.SwapsPerRound), Y: float64(r.Size.Swaps()) / stats.Median(r.Seconds)}}
	})
}

func (run Run) timeChart() (chart, error) {
	return run.sizeChart("time", "seconds", func(r *Record) float64 { return stats.Median(r.Seconds) })
}

func (run Run) memoryChart() (chart, error) {
	return run.sizeChart("memory", "peak MiB", func(r *Record) float64 { return float64(r.PeakRSS) / (1 << 20) })
}

func (run Run) sizeChart(name, unit string, figure func(*Record) float64) (chart, error) {
	return run.lineChart(name, newPlot("BFS "+name+" against input size", "edges", unit), func(r *Record) plotter.XYs {
		if r.Sweep != workload.InputSweep {
			return nil
		}
		return plotter.XYs{{X: float64(r.Size.Edges), Y: figure(r)}}
	})
}
