package checkout

import (
	"context"
)

// MayDiffer returns the files and submodules in which the working tree may differ from
// commit, without those that git ignores. The names are relative to the top of the
// repository. A file that was only touched may be among them.
func (r *Repo) MayDiffer(ctx context.Context, commit string) ([]string, error) {
	tracked, err := r.git(ctx, "diff-index", "--name-only", "--no-renames", "-z", commit, "--")
	if err != nil {
		return nil, err
	}
	untracked, err := r.git(ctx, "ls-files", "--others", "--exclude-standard", "-z")
	return splitNames(tracked + untracked), err
}
