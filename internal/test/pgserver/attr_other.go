//go:build !linux

package pgserver

import (
	"syscall"
	"testing"
)

func serverAttr(testing.TB, string) *syscall.SysProcAttr { return nil }
