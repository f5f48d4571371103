# The input is the event as a command hook reads it on stdin, and the value of
# verdict is what such a hook would print. The entry asks for effects, so the
# policy parses no shell, and need not know what each agent calls its tools.
package hooks

read_only := {"ls", "pwd", "git status", "git diff"}

# The last branch denies, so a command that is absent or cannot be read is refused.
verdict := {"decision": "pass"} if {
	input.payload.canonical_tool != "shell"
} else := {"decision": "allow"} if {
	only(read_only)
} else := {"decision": "ask", "reason": "this publishes commits"} if {
	only(read_only | {"git push"})
} else := {"decision": "deny", "reason": "the command is not on the fleet's list"}

# The call runs some of these commands, and does nothing else: no redirection
# and no variable.
only(commands) if {
	input.payload.effects_doubt == ""
	count(input.payload.effects) > 0
	every effect in input.payload.effects {
		effect.kind == "run"
		effect.target in commands
	}
}
