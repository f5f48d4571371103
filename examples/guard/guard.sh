#!/bin/sh
# Denies a force push, and asks about any other push. Shell tools say "command"
# or "cmd". With neither there is no verdict, which blocks.
command=$(jq -er '[.payload.args | .command, .cmd | values] | select(length > 0) | join("; ")') || exit 1

case $command in
*"git push"*--force* | *"git push"*" -f"*)
	echo "a force push loses other people's work" >&2
	exit 2
	;;
*"git push"*)
	echo '{"decision": "ask", "reason": "this publishes commits"}'
	;;
esac
