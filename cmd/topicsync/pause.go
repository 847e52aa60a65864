package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"topicsync/cmd/topicsync/internal/controller"
	"topicsync/reconcile"
	"topicsync/reconcile/resource"
)

func (a *app) pauseCommand() *cobra.Command {
	var request reconcile.Pause
	var length string
	cmd := &cobra.Command{
		Use:     "pause [PATTERN...] --reason TEXT",
		Short:   "Hold all writes, or those to some names, for every controller",
		Example: "  topicsync pause --cluster prod --for 2h --reason 'broker upgrade'\n  topicsync pause 'payments.*' --reason 'incident 4711'",
		RunE: func(cmd *cobra.Command, patterns []string) (err error) {
			if request.Reason = strings.TrimSpace(request.Reason); request.Reason == "" {
				return usageError(cmd, errors.New("say why with --reason, for whoever finds it paused"))
			}
			if cmd.Flags().Changed("for") {
				if request.For, err = reconcile.ParseDuration(length); err != nil || request.For < time.Second {
					return usageError(cmd, fmt.Errorf("--for: %w", cmp.Or(err, errors.New("give a second or more, or leave it out for no end"))))
				}
			}
			return a.changePauses(cmd, request, patterns, (*controller.Controller).Pause)
		},
	}
	cmd.Flags().StringVar(&request.Reason, "reason", "", "`TEXT` that says why")
	cmd.Flags().StringVar(&length, "for", "", "end by itself after this `DURATION`, such as 2h (default: only by resume)")
	return cmd
}

func (a *app) resumeCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "resume [PATTERN...]",
		Short: "Lift every pause, or those of some patterns",
		RunE: func(cmd *cobra.Command, patterns []string) error {
			return a.changePauses(cmd, reconcile.Pause{}, patterns, (*controller.Controller).Resume)
		},
	}
}

func (a *app) changePauses(cmd *cobra.Command, request reconcile.Pause, patterns []string, change func(*controller.Controller, context.Context, reconcile.Pause) reconcile.Paused) error {
	if slices.Contains(patterns, "") { // as from a variable that is not set
		return usageError(cmd, errors.New("a pattern is empty. To mean every name, give none"))
	}
	_, c, err := a.open()
	if err != nil {
		return err
	}
	defer c.Close()
	request.Cluster, request.Patterns, request.By = a.cluster, patterns, whoAmI()
	result := change(c, cmd.Context(), request)
	return a.showAnswer(result.Problems, func(problems []resource.Problem) error { return a.printer().Paused(result, problems) })
}

func whoAmI() string {
	name := "someone"
	if account, err := user.Current(); err == nil {
		name = account.Username
	}
	host, _ := os.Hostname()
	return strings.TrimSuffix(cmp.Or(os.Getenv("TOPICSYNC_USER"), os.Getenv("SUDO_USER"), name)+"@"+host, "@")
}
