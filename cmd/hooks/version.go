package main

import (
	"fmt"
	"runtime"
	"runtime/debug"
)

type versionCmd struct{}

// A build says which program this is.
type build struct {
	// Version is the tag that it was built from or, for any other commit, Go's pseudo-version,
	// which ends in that commit. Both end in +dirty if the checkout had changes.
	Version string `json:"version"`
	Commit  string `json:"commit,omitempty"`
	Go      string `json:"go"`
	System  string `json:"system"`
}

func thisBuild() build {
	b := build{Version: "of unknown version", Go: runtime.Version(), System: runtime.GOOS + "/" + runtime.GOARCH}
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return b
	}
	if info.Main.Version != "" && info.Main.Version != "(devel)" {
		b.Version = info.Main.Version
	}
	for _, setting := range info.Settings {
		if setting.Key == "vcs.revision" {
			b.Commit = setting.Value
		}
	}
	return b
}

func (b build) String() string {
	if b.Commit == "" {
		return fmt.Sprintf("hooks %s (%s, %s)", b.Version, b.Go, b.System)
	}
	return fmt.Sprintf("hooks %s (commit %.12s, %s, %s)", b.Version, b.Commit, b.Go, b.System)
}

func (versionCmd) Run(a *app) error {
	b := thisBuild()
	return a.report(b, func() { fmt.Println(b) })
}
