package servers

import (
	"context"
	"os/exec"
)

// fetchFromConda installs one of conda-forge's packages in the cache, and returns its folder.
func fetchFromConda(ctx context.Context, name, version, advice string) (string, error) {
	return cached(ctx, name+"-"+version, func(ctx context.Context, dir string) error {
		conda, err := findProgram(advice, "micromamba", "mamba", "conda")
		if err != nil {
			return err
		}
		_, err = output(exec.CommandContext(ctx, conda, "create", "--yes", "--quiet", "--prefix", dir,
			"--override-channels", "--channel", "conda-forge", name+"="+version))
		return err
	})
}
