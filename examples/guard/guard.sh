#!/bin/sh
# Denies a force push, and asks about any other push.
command=$(jq -er .payload.args.command) || exit 1 # no verdict, which blocks

case $command in
*"git push"*--force* | *"git push"*" -f"*)
	echo "a force push loses other people's work" >&2
	exit 2
	;;
*"git push"*)
	echo '{"decision": "ask", "reason": "this publishes commits"}'
	;;
esac
