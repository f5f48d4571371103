package hookstest_test

import (
	"testing"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
)

func TestTheFilesAreAnAuditSink(t *testing.T) {
	t.Parallel()
	hookstest.CheckAuditSink(t, func(t *testing.T) (a, b hooks.AuditSink) {
		dir := t.TempDir()
		return hooks.FileAuditSink(dir), hooks.FileAuditSink(dir)
	})
}
