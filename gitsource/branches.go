package gitsource

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"topicsync/gitsource/internal/remote"
)

const branchRefs = "refs/heads/"

// queueOf returns the folder of the branches that GitHub's merge queue makes for a branch.
func queueOf(branch string) string { return "gh-readonly-queue/" + branch + "/" }

// listBranches asks for little more than our branches, the tracked one and its
// queue. That is one request if the tracked branch is as before, or has a usual name.
func (m *Mirror) listBranches(s *remote.Session, before string) error {
	likely := []string{m.branch}
	if m.branch == "" {
		likely = []string{"main", "master"}
		if before != "" && !slices.Contains(likely, before) {
			likely = append(likely, before)
		}
	}
	list := func() error {
		prefixes := []string{"HEAD", branchRefs + m.prefix}
		for _, branch := range likely {
			prefixes = append(prefixes, branchRefs+branch, branchRefs+queueOf(branch))
		}
		return s.List(prefixes...)
	}
	err := list()
	if head := m.remoteHead(s); err == nil && head != "" && !slices.Contains(likely, head) {
		likely = append(likely, head)
		err = list()
	}
	decisive := []string{m.branch}
	if m.branch == "" {
		decisive = []string{cmp.Or(m.remoteHead(s), "main"), cmp.Or(m.remoteHead(s), "master")}
	}
	if err != nil || slices.ContainsFunc(decisive, func(branch string) bool { return s.Refs[branchRefs+branch] != plumbing.ZeroHash }) {
		return err
	}
	// Which branch to follow, or what to say of a missing one, depends on all the others.
	return s.List("HEAD", branchRefs)
}

// remoteHead returns the branch that HEAD names, if that is the one to follow.
func (m *Mirror) remoteHead(s *remote.Session) string {
	// A working copy's HEAD is only what someone is working on, which must not go live.
	if m.branch != "" || m.remote.IsCheckout() || strings.HasPrefix(s.DefaultBranch, m.prefix) {
		return ""
	}
	return s.DefaultBranch
}

func (m *Mirror) selectRefs(s *remote.Session) (Refs, error) {
	refs := Refs{Tips: map[string]string{}}
	var others []string
	for name, id := range s.Refs {
		branch, isBranch := strings.CutPrefix(name, branchRefs)
		if isBranch && strings.HasPrefix(branch, m.prefix) {
			refs.Tips[branch] = id.String()
		} else if isBranch {
			others = append(others, branch)
		}
	}
	slices.Sort(others)
	refs.Tracked = cmp.Or(m.branch, defaultBranch(m.remoteHead(s), others))
	for _, branch := range others {
		if strings.HasPrefix(branch, queueOf(refs.Tracked)) {
			if refs.Queued == nil {
				refs.Queued = map[string]string{}
			}
			refs.Queued[branch] = s.Refs[branchRefs+branch].String()
		}
	}
	id, exists := s.Refs[branchRefs+refs.Tracked]
	switch {
	case exists:
		refs.Tips[refs.Tracked] = id.String()
	case refs.Tracked == "":
		return Refs{}, fmt.Errorf("%s has no default branch. Set repo.branch to one of: %s", m.remote, shortList(others))
	case m.branch != "" && len(others)+len(refs.Tips) > 0:
		found := append(others, slices.Sorted(maps.Keys(refs.Tips))...)
		return Refs{}, fmt.Errorf("%s has no branch %q. Check repo.branch; it has: %s", m.remote, m.branch, shortList(found))
	}
	return refs, nil
}

// defaultBranch copes with a HEAD that names a missing branch, as after
// "git init --bare", or one of ours, as when ours was the first to be pushed.
func defaultBranch(head string, branches []string) string {
	for _, name := range []string{head, "main", "master"} {
		if slices.Contains(branches, name) {
			return name
		}
	}
	switch len(branches) {
	case 0:
		return "main"
	case 1:
		return branches[0]
	}
	return ""
}

func shortList(names []string) string {
	const shown = 10
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}
