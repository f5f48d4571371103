//go:build !linux

package pgtest

import (
	"syscall"
	"testing"
)

func serverAttr(testing.TB, string) *syscall.SysProcAttr { return nil }
