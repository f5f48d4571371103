// Package guard_test shows how to test a hook: with a directory of fixtures, or
// call by call.
package guard_test

import (
	"testing"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/test/testenv"
)

func TestFixtures(t *testing.T) {
	testenv.Need(t, "sh", "jq")
	hookstest.RunFixtures(t, hookstest.CopyRegistry(t, "hooks.json"), "fixtures")
}

func TestAnApprovedPushRuns(t *testing.T) {
	testenv.Need(t, "sh", "jq")
	approver := hookstest.NewApprover(t, true, false)
	reg := hookstest.CopyRegistry(t, "hooks.json", hooks.WithApprover(approver.Approve))

	const push = `{"command":"git push"}`
	hookstest.Call(t, reg, "shell", push).WantRan(push).WantVerdict(hooks.VerdictAllow)
	hookstest.Call(t, reg, "shell", push).WantBlocked("approval was refused")
}
