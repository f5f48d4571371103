#compdef hooks
# Completion of hooks for zsh. In ~/.zshrc, after compinit: eval "$(hooks completion zsh)"
_hooks() {
	local word about
	local -a choices
	while IFS=$'\t' read -r word about; do
		choices+=("${word//:/\\:}${about:+:$about}")
	done < <(command hooks complete -- "${(j: :)words[1,CURRENT-1]} $PREFIX" 2>/dev/null)
	if (( $#choices )); then
		_describe hooks choices
	else
		compset -P '--*=' # as in --file=
		_files
	fi
}
if [[ $funcstack[1] == _hooks ]]; then # it is a file in $fpath
	_hooks "$@"
else
	compdef _hooks hooks
fi
