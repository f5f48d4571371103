// Package e2e holds the suites that drive the exported API against real
// processes and files, and that are too slow for the root package.
package e2e
