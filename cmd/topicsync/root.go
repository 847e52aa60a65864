package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"topicsync/cmd/topicsync/internal/redact"
	"topicsync/cmd/topicsync/internal/render"
	"topicsync/reconcile/resource"
)

// app is one run of the program: its flags, and what every command shares.
type app struct {
	stdout, stderr io.Writer

	configFile, cluster, team   string
	output, logFormat, logLevel choice

	secrets redact.Secrets
	log     *slog.Logger
	// warnings are the configuration's, to be shown with the command's result.
	warnings []resource.Problem
}

// execute runs a command line and returns its exit code.
func (a *app) execute(ctx context.Context, args []string) int {
	root := a.rootCommand()
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	if code, shown := errors.AsType[exitCode](err); shown || err == nil {
		return int(code)
	}
	a.showFailure(cmd, args, err)
	return int(exitFailed)
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "topicsync",
		Short: "Keep Kafka and Pulsar in step with Git, and turn hand changes into pull requests",
		Long: "topicsync keeps Kafka and Pulsar in step with a Git repository, and turns changes made by hand into pull requests.\n\n" +
			"To see it work, run: topicsync demo\nTo set it up, run:   topicsync init",
		SilenceErrors:    true,
		SilenceUsage:     true,
		PersistentPreRun: func(*cobra.Command, []string) { a.log = a.newLogger() },
	}
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetFlagErrorFunc(usageError)
	a.addVersionFlag(root)

	flags := root.PersistentFlags()
	flags.StringVarP(&a.configFile, "config", "c", "", "configuration `FILE` (default $TOPICSYNC_CONFIG, ./topicsync.yaml, /etc/topicsync/topicsync.yaml)")
	flags.StringVar(&a.cluster, "cluster", "", "work only on the cluster of this `NAME`")
	a.output.register(root, "output", "o", "format of results", "text", "json", "markdown")
	a.logFormat.register(root, "log-format", "", "format of logs", "text", "json")
	a.logLevel.register(root, "log-level", "", "least level that is logged", "info", "debug", "warn", "error")

	root.AddCommand(a.runCommand(), a.syncCommand(), a.planCommand(), a.validateCommand(), a.statusCommand(),
		a.pauseCommand(), a.resumeCommand(), a.historyCommand(), a.accessCommand(), a.unusedCommand(), a.codeownersCommand(),
		a.exportCommand(), a.importCommand(), a.schemaCommand(), a.initCommand(), a.doctorCommand(), a.demoCommand(), a.versionCommand())
	// Left to cobra, an unknown shell would print help into the user's script and exit 0.
	root.InitDefaultCompletionCmd()
	if completion, _, err := root.Find([]string{"completion"}); err == nil {
		completion.RunE = func(cmd *cobra.Command, _ []string) error {
			return usageError(cmd, errors.New("name a shell: bash, zsh, fish or powershell"))
		}
	}
	return root
}

func (a *app) withTeamFlag(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().StringVar(&a.team, "team", "", "show only what the team of this `NAME` owns")
	return cmd
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w. See: %s --help", err, cmd.CommandPath())
}

// atMost refuses further arguments, which cobra would call unknown commands.
func atMost(n int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) > n {
			return usageError(cmd, fmt.Errorf("unexpected argument %q", args[n]))
		}
		return nil
	}
}

func (a *app) newLogger() *slog.Logger {
	levels := map[string]slog.Level{"debug": slog.LevelDebug, "info": slog.LevelInfo, "warn": slog.LevelWarn, "error": slog.LevelError}
	options := &slog.HandlerOptions{Level: levels[a.logLevel.value], ReplaceAttr: a.secrets.HideAttr}
	if a.logFormat.value == "json" {
		return slog.New(slog.NewJSONHandler(a.stderr, options))
	}
	return slog.New(slog.NewTextHandler(a.stderr, options))
}

func (a *app) printer() render.Printer {
	return render.Printer{Out: a.stdout, Format: render.Format(a.output.value), Colour: wantsColour(a.stdout)}
}

func wantsColour(out io.Writer) bool {
	file, isFile := out.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}
