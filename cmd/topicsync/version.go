package main

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"topicsync/cmd/topicsync/internal/render"
)

// version is set by the linker: -X main.version=v1.2.3.
var version string

func buildVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
}

// addVersionFlag stands in for cobra's own, which takes a template to be worded like this.
func (a *app) addVersionFlag(root *cobra.Command) {
	asked := root.Flags().BoolP("version", "v", false, "version for topicsync")
	root.RunE = func(*cobra.Command, []string) error {
		if !*asked {
			return root.Help()
		}
		_, err := fmt.Fprintln(a.stdout, "topicsync", buildVersion())
		return err
	}
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  atMost(0),
		RunE: func(*cobra.Command, []string) error {
			platform := runtime.GOOS + "/" + runtime.GOARCH
			if printer := a.printer(); printer.Format == render.JSON {
				return printer.Object(map[string]string{"version": buildVersion(), "go": runtime.Version(), "platform": platform})
			}
			_, err := fmt.Fprintf(a.stdout, "topicsync %s (%s, %s)\n", buildVersion(), runtime.Version(), platform)
			return err
		},
	}
}
