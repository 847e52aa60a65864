package gitsource

import (
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
)

func TestCommitsDecodeAsInGoGit(t *testing.T) {
	const ann, bob = "author Ann <ann@example.com> 1700000000 +0100\n", "committer Bob <bob@example.com> 1700000001 -0530\n"
	tree, parent := "tree "+emptyTree.String()+"\n", "parent "+unknownID+"\n"
	for name, text := range (files{
		"plain":             tree + parent + ann + bob + "\nSubject\n\nparent of nothing\n",
		"a merge":           tree + strings.Repeat(parent, 3) + ann + bob + "\n",
		"signed":            tree + ann + bob + "encoding x\ngpgsig BEGIN\n \n " + sealHeader + " 1\n END\n\nSubject",
		"no message":        tree + ann + bob,
		"no author":         tree + bob + "\nSubject\n",
		"nobody":            tree + "\n\nSubject\n",
		"headers once more": tree + ann + bob + parent + strings.Replace(ann, "Ann", "Eve", 1) + "\nSubject\n",
		"sealed":            tree + ann + bob + sealHeader + " 12\n\nSubject\n",
	}) {
		t.Run(name, func(t *testing.T) {
			want, err := withSignature([]byte(text))
			must(t, err)
			got, err := decodeCommit(want.Hash, []byte(text))
			must(t, err)
			parts := func(c *object.Commit) []any {
				return []any{c.TreeHash, c.ParentHashes, c.Author, c.Committer, c.Message, c.ExtraHeaders}
			}
			equal(t, parts(want), parts(got))
		})
	}
	_, err := decodeCommit(plumbing.ZeroHash, []byte(ann+tree))
	wantError(t, err, "malformed")
}
