package shareddata

import "testing"

// A recorder notes how a test would have ended.
type recorder struct {
	testing.TB
	failed bool
}

func (r *recorder) Fatalf(string, ...any) { r.failed = true }
func (r *recorder) Skipf(string, ...any)  {}

func TestAMissingSuiteFailsOnlyInCI(t *testing.T) {
	for ci, want := range map[string]bool{"true": true, "": false} {
		t.Setenv("CI", ci)
		r := &recorder{TB: t}
		Path(r, "suites/absent")
		if r.failed != want {
			t.Errorf("with CI=%s, failed is %v", ci, r.failed)
		}
	}
}
