package raftstore

// SearchCommits returns the number of the first retained commit for which reached holds, as it must
// for all later ones. If there is none, that is one past the latest.
func (v *View) SearchCommits(reached func(Commit) bool) (uint64, error) {
	low, high := v.Oldest, v.Head.Number+1
	for low < high {
		middle := low + (high-low)/2
		commit, err := v.Commit(middle)
		if err != nil {
			return 0, err
		}
		if reached(commit) {
			high = middle
		} else {
			low = middle + 1
		}
	}
	return low, nil
}
