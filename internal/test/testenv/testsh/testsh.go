// Package testsh lets the hooks of tests be shell scripts on Windows too. There the
// test binary itself plays sh, bash and a few utilities. Elsewhere it does nothing.
package testsh

// An M runs tests, as [testing.M] does.
type M interface{ Run() int }
