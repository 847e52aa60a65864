package render

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"topicsync/reconcile/resource"
)

var (
	annotationText     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	annotationProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// Annotations writes problems as the commands by which GitHub Actions marks lines of a pull request.
// The problems name files from root, and GitHub looks for them from workspace.
func Annotations(out io.Writer, problems []resource.Problem, root, workspace string) {
	for _, problem := range problems {
		place := ""
		if problem.File != "" {
			place = " file=" + annotationProperty.Replace(fromWorkspace(problem.File, root, workspace))
			if problem.Line > 0 {
				place += fmt.Sprintf(",line=%d", problem.Line)
			}
		}
		fmt.Fprintf(out, "::%s%s::%s\n", problem.Severity, place, annotationText.Replace(problem.Message))
	}
}

func fromWorkspace(file, root, workspace string) string {
	if !filepath.IsAbs(file) {
		file = filepath.Join(root, file)
	}
	if absolute, err := filepath.Abs(file); err == nil {
		if relative, err := filepath.Rel(workspace, absolute); err == nil && filepath.IsLocal(relative) {
			file = relative
		}
	}
	return filepath.ToSlash(file)
}
