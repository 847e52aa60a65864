package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"topicsync/cmd/topicsync/internal/disk"
	"topicsync/cmd/topicsync/internal/failure"
	"topicsync/cmd/topicsync/internal/importer"
	"topicsync/gitsource/manifest"
	"topicsync/reconcile/resource"
)

func (a *app) importCommand() *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use:   "import FILE... --dir PATH",
		Short: "Convert other tools' files to native definitions, never over a file",
		Long: "Convert other tools' files, or folders of them, to native definitions, and list what could not be carried over.\n" +
			"It reads Terraform state and code, ansible-kafka-admin, kafka-gitops, JulieOps, Kafka Security Manager's CSV,\n" +
			"Strimzi's and Jikkou's connectors, Kafka Connect's JSON, Jikkou's subjects, and every format that a pass reads in place.",
		RunE: func(cmd *cobra.Command, paths []string) error {
			if len(paths) == 0 {
				return usageError(cmd, errors.New("name the files or folders to convert"))
			} else if dir == "" {
				return usageError(cmd, errors.New("--dir is needed: the folder for the definitions"))
			}
			return a.importFiles(paths, dir)
		},
	}
	cmd.Flags().StringVar(&dir, "dir", "", "write the definitions in the folder `PATH`")
	return cmd
}

func (a *app) importFiles(paths []string, dir string) error {
	result, err := importer.Convert(paths, a.validatePaths)
	if err != nil {
		return err
	}
	files := map[string][]byte{}
	for name, content := range result.Files {
		files[filepath.Join(dir, name)] = content
	}
	problems := slices.Concat(result.Problems, definedAlready(dir, result))
	if len(files) == 0 && allWell(problems) {
		problems = append(problems, resource.Problem{Severity: resource.Error, Message: "these files hold nothing that import can convert"})
	}
	written, err := disk.WriteNewFiles(files)
	if clashes, listed := errors.AsType[failure.Problems](err); listed {
		problems = append(problems, clashes...)
	} else if err != nil {
		return err
	}
	a.showProblems(problems)
	if err := a.printer().Imported(written, result.NotCarriedOver, problems); err != nil {
		return err
	}
	if !allWell(problems) {
		return exitFailed
	}
	return nil
}

// definedAlready warns of each other file in the folder that defines what is imported, as an original does.
func definedAlready(dir string, result *importer.Result) []resource.Problem {
	tree, err := manifest.Dir(dir)
	if err != nil {
		return nil // the folder is new, or writing to it will say what is wrong
	}
	report, err := manifest.Check(tree)
	if err != nil {
		return []resource.Problem{{Severity: resource.Warning, File: dir, Message: fmt.Sprintf("the definitions here could not be checked for duplicates: %v", err)}}
	}
	imported := map[resource.Key]bool{}
	for _, def := range result.Definitions {
		imported[def.Key] = true
	}
	var problems []resource.Problem
	for _, def := range report.Definitions {
		if imported[def.Key] && result.Files[def.File] == nil {
			delete(imported, def.Key)
			problems = append(problems, resource.Problem{Severity: resource.Warning, File: filepath.Join(dir, def.File), Line: def.Line,
				Message: fmt.Sprintf("%s is defined here too, and a pass refuses duplicates. Remove one before you commit", def.Key)})
		}
	}
	return problems
}
