package servers

import (
	"os"
	"path/filepath"
)

// StockHooks ends the name of a repository in which every push runs all of
// Gitea's hooks. A test of branch protection or of a collaborator's rights needs that.
const StockHooks = "-stock"

// hookGate stands in for each of Git's hooks. Gitea's own start the whole
// program, three times a push, which is most of what a test would cost. Only
// post-receive matters to pull requests, and not for the record's branch, nor
// for Gitea's internal pushes, which it ignores itself.
const hookGate = `#!/bin/sh
name=${0##*/}
stock=hooks/$name.d/gitea
[ -x "$stock" ] || exit 0
case $PWD in *` + StockHooks + `.git) exec "$stock" "$@" ;; esac
[ "$name" = post-receive ] && [ "$GITEA_INTERNAL_PUSH" != true ] || exit 0
updates=
while read -r line; do
  case $line in *" refs/heads/"*/state/*) ;; *) updates="$updates$line
" ;; esac
done
[ -z "$updates" ] || printf %s "$updates" | "$stock"
`

func (g *Gitea) hooksDir() string { return filepath.Join(g.dir, "hooks") }

func (g *Gitea) writeHooks() error {
	if err := os.MkdirAll(g.hooksDir(), 0o755); err != nil {
		return err
	}
	for _, name := range []string{"pre-receive", "update", "post-receive"} {
		if err := os.WriteFile(filepath.Join(g.hooksDir(), name), []byte(hookGate), 0o755); err != nil {
			return err
		}
	}
	return nil
}
