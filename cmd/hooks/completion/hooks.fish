# Completion of hooks for fish: hooks completion fish > ~/.config/fish/completions/hooks.fish
function __hooks_complete
    set -g __hooks_choices (command hooks complete -- (commandline --current-process --cut-at-cursor | string collect) 2>/dev/null)
    set -q __hooks_choices[1]
end
complete --command hooks --condition __hooks_complete --no-files --keep-order --arguments '$__hooks_choices'
