package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"topicsync/cmd/topicsync/internal/schema"
)

var schemas = map[string]func() []byte{"definitions": schema.Definitions, "config": schema.Configuration}

func (a *app) schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "schema [definitions|config]",
		Short:     "Print the JSON Schema of definitions, or of the configuration",
		Args:      atMost(1),
		ValidArgs: []string{"definitions", "config"},
		RunE: func(cmd *cobra.Command, args []string) error {
			name := append(args, "definitions")[0]
			if schemas[name] == nil {
				return usageError(cmd, fmt.Errorf("there is no schema of %q. Ask for definitions or config", name))
			}
			_, err := a.stdout.Write(schemas[name]())
			return err
		},
	}
}
