// Package agenttest runs the real coding agents, offline, against a scripted
// model, and holds the tests that judge the hooks command by what they do.
//
// It is built with the tag "integration", and runs on Linux. A package that
// uses it calls [Main] from its TestMain, and then:
//
//	s := agenttest.New(t, agents.Codex)
//	s.Guard(`{"overrides": ...}`)
//	run := s.Run(s.Shell("touch marker"))
//	assert.False(t, s.Exists("marker"))
//	assert.Contains(t, run.Sent, "denied")
//
// The agents come from their makers' npm packages at pinned versions, and are
// kept in the user's cache directory, or in HOOKS_AGENT_CACHE. They run in a
// network namespace that has only a loopback device, with an empty environment,
// a scratch home and a dummy key.
package agenttest
