// Package releasetest tries what "make release" ships, as someone without Go would.
//
// Its test is built with the tag "integration". It uses the goreleaser on PATH, or else
// fetches conda-forge's with micromamba into the user's cache directory.
package releasetest
