// Package interop tests "hooks mcp" between the official SDK's client and a real
// server. It is a module of its own, so that the library depends on no MCP SDK.
// It needs Node and npm, and installs the server in the user's cache directory:
//
//	go test -tags integration -bench . .
package interop
