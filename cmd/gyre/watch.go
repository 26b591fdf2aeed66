package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gyre-dataflow/gyre/internal/userfile"
	"github.com/gyre-dataflow/gyre/timely/dashboard"
	"github.com/gyre-dataflow/gyre/timely/eventlog"
)

// watching is the flags that show the dataflow. Each is empty if it was not given.
type watching struct{ dashboard, recording, drawing string }

func (w *watching) declare(command *cobra.Command) {
	addressFlag(command, &w.dashboard, "serve a live view, /metrics and /debug/pprof/ at `ADDR`; a port alone is on loopback")
	pathFlag(command, &w.recording, "record", "", "record every event in `FILE`, for 'gyre replay'")
	pathFlag(command, &w.drawing, "graph", "", "draw the dataflow in `FILE`: SVG if that ends in .svg, and otherwise DOT")
}

func addressFlag(command *cobra.Command, address *string, usage string) {
	command.Flags().Func("dashboard", usage, func(value string) (err error) {
		port := value
		*address = value
		if strings.Contains(value, ":") {
			_, port, err = net.SplitHostPort(value)
		}
		if _, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil {
			return errors.New("want a port, or host:port")
		}
		return nil
	})
}

func (w *watching) listeners(c console) (all []eventlog.Listener) {
	if w.dashboard != "" {
		all = append(all, dashboard.At(w.dashboard, func(url string) { c.say("the dashboard is at " + url) }))
	}
	if w.recording != "" {
		all = append(all, eventlog.File(w.recording))
	}
	if w.drawing != "" {
		all = append(all, dashboard.Graph(w.drawing))
	}
	return all
}

func newReplayCommand(c console) *cobra.Command {
	address := "0"
	command := &cobra.Command{
		Use:   "replay [flags] FILE",
		Short: "Step through a recording in a browser",
		Long: `Serve a recording in the dashboard's page, until Ctrl-C.

FILE is from --record, or from eventlog.File in a program or a simulated run.`,
		Example: `  gyre wcc --record run.events --updates closures.txt roads.txt
  gyre replay run.events`,
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) != 1 || args[0] == "" {
				return errors.New("want one FILE")
			}
			return failed(replay(command.Context(), args[0], address, c))
		},
	}
	addressFlag(command, &address, "serve at `ADDR`; by default a free port on loopback")
	return command
}

func replay(ctx context.Context, path, address string, c console) error {
	in, err := c.streams().Open(ctx, path)
	if err != nil {
		return err
	}
	defer in.Close()
	run, records, err := eventlog.Read(in)
	if errors.Is(err, eventlog.ErrTruncated) {
		c.warn(fmt.Errorf("%s: %w", in.Name, err))
	} else if err != nil {
		return userfile.Named(in.Name, err)
	}
	page, err := dashboard.Replay(run, records)
	if err != nil {
		return userfile.Named(in.Name, err)
	}
	server, err := page.Serve(address)
	if err != nil {
		return err
	}
	c.say("the replay is at " + server.URL + "; Ctrl-C ends it")
	<-ctx.Done()
	return server.Close()
}
