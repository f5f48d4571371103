//go:build !linux && !darwin && !windows

package proc

import "errors"

// Identity stands for one process on Linux, macOS and Windows. Here it fails.
func Identity(int) (string, error) { return "", errors.ErrUnsupported }
