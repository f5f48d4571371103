// Package pwshtest holds the tests against the real PowerShell: its parser is the oracle
// for ours, and it runs the handlers that install writes.
//
// They are built with the tag "integration". They use the pwsh on PATH, or else fetch
// conda-forge's with micromamba into the user's cache directory. The scripts that they
// compare are parsed, and never run.
package pwshtest
