# The input is the event as a command hook reads it on stdin, and the value of
# verdict is what such a hook would print.
package hooks

# Whole commands: a prefix such as "ls" would also admit "ls; anything".
read_only := {"ls", "pwd", "git status", "git diff"}

# The last branch denies, so a "command" that is absent, is no string or is
# spelled in another case matches nothing and is refused.
verdict := {"decision": "pass"} if {
	lower(input.payload.tool) != "shell"
} else := {"decision": "allow"} if {
	input.payload.args.command in read_only
} else := {"decision": "ask", "reason": "this publishes commits"} if {
	input.payload.args.command == "git push"
} else := {"decision": "deny", "reason": "the command is not on the fleet's list"}
