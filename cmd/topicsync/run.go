package main

import (
	"github.com/spf13/cobra"

	"topicsync/cmd/topicsync/internal/config"
	"topicsync/cmd/topicsync/internal/controller"
	"topicsync/cmd/topicsync/internal/service"
)

func (a *app) runCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "run",
		Short: "Run the controller: a pass at start, then on the schedule",
		Long: "Run the controller: a pass at start, then on the schedule and on webhooks.\n" +
			"SIGHUP reloads the configuration. SIGTERM or Ctrl-C lets the pass record what it did, and exits 0.",
		Args: atMost(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return service.Run(cmd.Context(), service.Options{Version: buildVersion(), Cluster: a.cluster, Log: a.log, Open: a.openWithWarningsLogged})
		},
	}
}

func (a *app) openWithWarningsLogged() (*config.Config, *controller.Controller, error) {
	cfg, c, err := a.open()
	if err == nil {
		for _, warning := range a.warnings {
			a.log.Warn(warning.String())
		}
	}
	return cfg, c, err
}
