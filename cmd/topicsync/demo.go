package main

import (
	"fmt"
	"log/slog"
	"strings"

	"github.com/spf13/cobra"

	"topicsync/cmd/topicsync/internal/demo"
	"topicsync/cmd/topicsync/internal/render"
)

func (a *app) demoCommand() *cobra.Command {
	var keep bool
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Take a tour on a built-in broker and a scratch repository; needs only Git",
		Args:  atMost(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			tour := demo.Tour{
				Printer: render.Printer{Out: a.stdout, Format: render.Text, Colour: wantsColour(a.stdout)},
				Keep:    keep, TourLog: slog.New(slog.DiscardHandler), KeepLog: a.log,
			}
			if cmd.Flags().Changed("log-level") {
				tour.TourLog = a.log
			}
			return tour.Run(cmd.Context())
		},
	}
	cmd.Flags().BoolVar(&keep, "keep", false, "stay up afterwards, and say how to try it yourself")
	cmd.AddCommand(a.demoSetCommand())
	return cmd
}

func (a *app) demoSetCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "set TOPIC KEY=VALUE",
		Short:   "Change a topic by hand on the broker of demo --keep, and on no other",
		Example: "  topicsync demo set orders retention.ms=90d",
		Args:    atMost(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) < 2 || !strings.Contains(args[1], "=") {
				return usageError(cmd, fmt.Errorf("give a topic and a setting, such as: %s", strings.TrimSpace(cmd.Example)))
			}
			cfg, err := a.loadConfig()
			if err != nil {
				return err
			}
			key, value, _ := strings.Cut(args[1], "=")
			if err := demo.Set(cmd.Context(), cfg, args[0], key, value); err != nil {
				return err
			}
			_, err = fmt.Fprintln(a.stdout, render.Plain(fmt.Sprintf("Set %s on %s, outside Git.", args[1], args[0])))
			return err
		},
	}
}
