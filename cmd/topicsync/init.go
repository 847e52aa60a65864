package main

import (
	_ "embed"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"topicsync/cmd/topicsync/internal/config"
	"topicsync/cmd/topicsync/internal/disk"
	"topicsync/cmd/topicsync/internal/render"
)

var (
	//go:embed starter/topicsync.yaml
	starterConfig []byte
	//go:embed starter/topics/example.yaml
	starterDefinition []byte
)

const afterInit = `
Next, in %s:
  1. Put your brokers in %s.
  2. Check the definitions:  topicsync validate
  3. Commit them:            git init && git add . && git commit -m "Add topics"
  4. See what would change:  topicsync plan
  5. Apply it:               topicsync sync
`

func (a *app) initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init [FOLDER]",
		Short: "Write a starter configuration, an example definition and their schemas, never over a file",
		Args:  atMost(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			file := filepath.Join(append(args, config.DefaultName)...)
			if a.configFile != "" && len(args) > 0 {
				return usageError(cmd, fmt.Errorf("--config and %s each say where to write. Give one", args[0]))
			} else if a.configFile != "" {
				file = a.configFile
			}
			return a.writeStarter(file)
		},
	}
}

func (a *app) writeStarter(configFile string) error {
	folder := filepath.Dir(configFile)
	files := map[string][]byte{configFile: starterConfig, filepath.Join(folder, "topics", "example.yaml"): starterDefinition}
	// The starter files name these for editors. A pass skips dot-folders.
	for name, generate := range schemas {
		files[filepath.Join(folder, ".topicsync", name+".schema.json")] = generate()
	}
	written, err := disk.WriteNewFiles(files)
	if err != nil {
		return err
	}
	printer := a.printer()
	if err := printer.Files(written, nil); err != nil {
		return err
	}
	if printer.Format == render.Text {
		if folder == "." {
			folder = "this folder"
		}
		fmt.Fprintf(a.stdout, afterInit, render.Plain(folder), render.Plain(filepath.Base(configFile)))
	}
	return nil
}
