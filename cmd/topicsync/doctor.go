package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/spf13/cobra"

	"topicsync/cmd/topicsync/internal/controller"
	"topicsync/cmd/topicsync/internal/doctor"
	"topicsync/cmd/topicsync/internal/failure"
	"topicsync/reconcile/resource"
)

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check each connection and permission, and say how to fix what fails",
		Args:  atMost(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			checks := a.examine(cmd.Context())
			if err := doctor.Print(a.stdout, a.printer().Format, checks, a.secrets.Hide); err != nil {
				return fmt.Errorf("cannot write the result: %w", err)
			}
			if doctor.Failures(checks) > 0 {
				return exitFailed
			}
			return nil
		},
	}
}

func (a *app) examine(ctx context.Context) []doctor.Check {
	cfg, err := a.loadConfig()
	if problems, listed := errors.AsType[failure.Problems](err); listed {
		return doctor.Configuration("", problems)
	} else if err != nil {
		return doctor.Configuration("", []resource.Problem{{Severity: resource.Error, Message: err.Error()}})
	}
	// The log would only repeat the checks.
	parts := controller.Parts{Config: cfg, Secrets: &a.secrets, Log: slog.New(slog.DiscardHandler)}
	if a.log.Enabled(ctx, slog.LevelDebug) {
		parts.Log = a.log
	}
	return append(doctor.Configuration(cfg.File, a.warnings), doctor.Examine(ctx, parts, a.chosenClusters(cfg))...)
}
