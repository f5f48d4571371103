# Completion of hooks for bash. In ~/.bashrc: eval "$(hooks completion bash)"
_hooks() {
	local line=${COMP_LINE:0:COMP_POINT} word about
	# Bash replaces only what follows the last : or = of the word.
	local head=${line##*[[:space:]]}
	head=${head%"$2"}
	COMPREPLY=()
	while IFS=$'\t' read -r word about; do
		COMPREPLY+=("$(printf %q "${word#"$head"}")")
	done < <(command hooks complete -- "$line" 2>/dev/null)
}
complete -o default -F _hooks hooks
