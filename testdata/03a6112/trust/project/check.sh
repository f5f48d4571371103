echo "the trusted script ran" >&2
exit 2
