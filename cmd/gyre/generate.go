package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/gyre-dataflow/gyre/internal/generate"
	"github.com/gyre-dataflow/gyre/internal/lazyregexp"
	"github.com/gyre-dataflow/gyre/internal/userfile"
)

// mostGenerated bounds every number of vertices, edges or changes.
const mostGenerated = 1 << 48

// recipe is what gyre generate is asked for.
type recipe struct {
	model                 string
	seed, vertices, edges uint64
	weights               uint64 // the greatest; 0 for none
	prefix                string
	changes, perTime      uint64
	output, updates       string
}

func newGenerateCommand(c console) *cobra.Command {
	r := recipe{output: userfile.Standard}
	command := &cobra.Command{
		Use:   "generate random|rmat|grid [flags]",
		Short: "Write a seeded graph, and changes to it",
		Long: `Write a seeded graph, and changes to it. Vertices are numbered from 0.

  random  edges between uniformly chosen vertices
  rmat    skewed degrees, as in social graphs; vertex 0 has the most edges
  grid    the largest undirected square lattice within --vertices, like a road map

The changes add a new edge and remove an old one, in turn.`,
		Example: `  gyre generate rmat --vertices 1000000 --edges 10000000 -o graph.txt
  gyre generate grid --weights 100 -o roads.txt --updates closures.txt --changes 500`,
		ValidArgs: []string{"random", "rmat", "grid"},
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) != 1 || cobra.OnlyValidArgs(command, args) != nil {
				return errors.New("name one model: random, rmat or grid")
			}
			r.model = args[0]
			if err := r.complete(command.Flags().Changed); err != nil {
				return err
			}
			return failed(r.write(command.Context(), c))
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.Uint64Var(&r.vertices, "vertices", 100_000, "draw from `N` vertices")
	flags.Uint64Var(&r.edges, "edges", 0, "draw `N` edges, of which some may repeat (default 10 for each vertex)")
	flags.Uint64Var(&r.seed, "seed", 1, "the same `SEED` gives the same files")
	flags.Uint64Var(&r.weights, "weights", 0, "give each edge a weight from 1 to `MAX`")
	flags.StringVar(&r.prefix, "prefix", "", "start each name with `TEXT`")
	pathFlag(command, &r.output, "output", "o", "write the graph to `FILE`")
	pathFlag(command, &r.updates, "updates", "", "write changes to `FILE`, or -")
	flags.Uint64Var(&r.changes, "changes", 1000, "write `N` changes")
	flags.Uint64Var(&r.perTime, "per-time", 1, "put `N` changes at each time")
	return command
}

var plainPrefix = lazyregexp.New(`^(\pL[\pL\pN_./:-]*)?$`)

// complete fills in defaults, and checks that the flags make sense together.
func (r *recipe) complete(given func(flag string) bool) error {
	switch {
	case r.vertices == 0 || r.perTime == 0:
		return errors.New("--vertices and --per-time must be at least 1")
	case max(r.vertices, r.edges, r.changes) > mostGenerated:
		return fmt.Errorf("--vertices, --edges and --changes must be at most %d", uint64(mostGenerated))
	case r.model == "grid" && (r.vertices < 4 || given("edges")):
		return errors.New("a grid needs at least 4 --vertices, and they decide its edges")
	case r.updates == "" && (given("changes") || given("per-time")):
		return errors.New("changes need a file: add --updates FILE")
	case r.updates != "" && filepath.Clean(r.updates) == filepath.Clean(r.output) || userfile.SameFile(r.output, r.updates):
		return errors.New("the graph and its changes need different files: see -o and --updates")
	case !plainPrefix.MatchString(r.prefix):
		return errors.New("--prefix must start with a letter, and have only letters, digits and _./:-")
	}
	if !given("edges") {
		r.edges = 10 * r.vertices
	}
	return nil
}

func (r *recipe) graph() generate.Graph {
	switch r.model {
	case "rmat":
		return generate.RMAT(r.seed, r.vertices, r.edges)
	case "grid":
		return generate.Grid(r.seed, uint64(math.Sqrt(float64(r.vertices))))
	}
	return generate.Random(r.seed, r.vertices, r.edges)
}

// write leaves standard output for last, since its reader may end the run early. Nothing is then lost.
func (r *recipe) write(ctx context.Context, c console) error {
	type file struct {
		path  string
		write func(*bufio.Writer) error
	}
	files := []file{{r.output, r.writeGraph}}
	if r.updates != "" {
		files = append(files, file{r.updates, r.writeChanges})
	}
	if r.output == userfile.Standard {
		slices.Reverse(files)
	}
	for i, f := range files {
		err := c.streams().WriteWhole(ctx, f.path, f.write)
		if i == len(files)-1 {
			err = c.unlessReaderLeft(err, f.path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *recipe) writeGraph(out *bufio.Writer) error {
	if r.model == "grid" {
		_, _ = out.WriteString("% sym\n") // The writer keeps its error for the next call.
	}
	for e := range r.graph().Edges() {
		if _, err := out.Write(r.appendEdge(out.AvailableBuffer(), e)); err != nil {
			return err
		}
	}
	return nil
}

func (r *recipe) writeChanges(out *bufio.Writer) error {
	var written uint64
	for e, diff := range r.graph().Changes() {
		if written == r.changes {
			break
		}
		op := " + "
		if diff < 0 {
			op = " - "
		}
		row := append(strconv.AppendUint(out.AvailableBuffer(), 1+written/r.perTime, 10), op...)
		if _, err := out.Write(r.appendEdge(row, e)); err != nil {
			return err
		}
		written++
	}
	return nil
}

func (r *recipe) appendEdge(row []byte, e generate.Edge) []byte {
	row = append(strconv.AppendUint(append(row, r.prefix...), e.Src, 10), ' ')
	row = strconv.AppendUint(append(row, r.prefix...), e.Dst, 10)
	if r.weights > 0 {
		row = strconv.AppendUint(append(row, ' '), e.Weight(r.seed, r.weights), 10)
	}
	return append(row, '\n')
}
