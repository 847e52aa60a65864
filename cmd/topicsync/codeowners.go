package main

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"topicsync/cmd/topicsync/internal/codeowners"
	"topicsync/cmd/topicsync/internal/config"
	"topicsync/gitsource/manifest"
	"topicsync/reconcile/resource"
)

func (a *app) codeownersCommand() *cobra.Command {
	var forge choice
	cmd := &cobra.Command{
		Use:     "codeowners",
		Short:   "Print the forge's code owners file, from the teams",
		Long:    "Print the forge's code owners file, from the teams in this checkout or, if it has none, on the tracked branch.",
		Example: "  topicsync codeowners > CODEOWNERS",
		Args:    atMost(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			checked, err := a.validate(nil)
			teams := checked.teams()
			if len(teams) == 0 && checked.cfg != nil {
				teams, err = a.trackedTeams(cmd.Context())
			}
			if len(teams) == 0 {
				return cmp.Or(err, errors.New("there is no Team. Define one, with its path, owns and reviewers"))
			}
			if !cmd.Flags().Changed("forge") {
				forge.value = checked.forge()
			}
			text, problems := codeowners.Render(forge.value, teams)
			return a.showAnswer(problems, func(all []resource.Problem) error { return a.printer().File(codeowners.Path(forge.value), text, all) })
		},
	}
	forge.register(cmd, "forge", "", "whose syntax to write, if not the configured forge's", "github", "gitlab", "gitea")
	return cmd
}

func (a *app) trackedTeams(ctx context.Context) ([]*resource.Team, error) {
	_, c, err := a.open()
	if err != nil {
		return nil, err
	}
	defer c.Close()
	return c.Teams(ctx)
}

func (c checkout) teams() []*resource.Team {
	if c.Report == nil {
		return nil
	}
	return c.Teams
}

// forge is the configured one or, if there is none, the one whose syntax most hosts read.
func (c checkout) forge() string {
	if c.cfg == nil || c.cfg.Forge.Type == config.NoForge || c.cfg.Forge.Type == "" {
		return "github"
	}
	return c.cfg.Forge.Type
}

// aboutTeams compares the teams with what else speaks of them: the code owners, and the channels.
func (c checkout) aboutTeams() (problems []resource.Problem) {
	if len(c.Teams) == 0 {
		return nil
	}
	if tree, err := manifest.Dir(c.root); err == nil {
		problems = codeowners.Check(c.forge(), tree, c.Teams)
		// With no forge to go by, it is right if it is for any.
		if (c.cfg == nil || c.cfg.Forge.Type == config.NoForge) && len(codeowners.Check("gitea", tree, c.Teams)) == 0 && codeowners.Has("gitea", tree) {
			problems = nil
		}
	}
	for _, team := range c.Teams {
		if c.cfg != nil && team.Notify != "" && c.cfg.Notify.Channels[team.Notify] == nil {
			problems = append(problems, resource.Problem{Severity: resource.Warning, File: team.File, Line: team.Line,
				Message: "the channel " + team.Notify + " is not in the configuration, so team " + team.Name + "'s notifications go to notify.url, if there is one. Add it under notify.channels"})
		}
	}
	return problems
}
