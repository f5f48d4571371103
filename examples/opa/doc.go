// Package opa is a gate whose policy lives in Open Policy Agent. It needs no Go
// code: hooks.json posts each tool call to the rule in policy.rego.
//
//	opa run --server --addr 127.0.0.1:8181 --skip-version-check policy.rego
//
// Its test builds and starts a real server, and so is behind a build tag:
//
//	go test -tags integration ./examples/opa
package opa
