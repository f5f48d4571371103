package tool

var (
	dirKeys = []string{"workdir", "dir_path", "cwd", "directory", "working_directory"}
	// plainPathKeys are taken for paths even in a tool that is not about files.
	plainPathKeys = []string{"file_path", "path"}
	// Claude Code, Copilot, Gemini and Letta have the first; VS Code and Cursor have the second.
	descriptionKeys = []string{"description", "explanation"}
)

// unknown is what is guessed of a tool that has no row. Its URL may be wrapped in an object.
var unknown = Tool{Command: commandKeys, Dir: dirKeys, Read: plainPathKeys, Fetch: []string{"url.url"}}

// builtin is the table of the tools that the usual agents have.
var builtin = [...]Tool{
	// Commands and code.
	{
		Names: shellNames, Family: Shell, Fit: Same,
		Command: commandKeys, Dir: dirKeys, Read: plainPathKeys, Description: descriptionKeys,
	},
	{
		Names: []string{"run_in_terminal", "send_to_terminal"}, Family: Shell, Fit: Variant,
		Command: commandKeys, Dir: dirKeys, Read: plainPathKeys, Description: descriptionKeys,
	},
	{
		Names: []string{"monitor"}, Family: Shell, Fit: Variant,
		Command: commandKeys, Dir: dirKeys, Read: plainPathKeys, Description: descriptionKeys,
		Fetch: []string{"ws.url"},
	},
	{
		Names: []string{"power_shell"}, Family: Shell,
		Command: commandKeys, Dir: dirKeys, Read: plainPathKeys, Description: descriptionKeys,
	},
	{Names: []string{"write_stdin"}, Family: Shell, Command: []string{"chars"}, Read: plainPathKeys},
	{Names: []string{"write_bash"}, Family: Shell, Command: []string{"input"}, Read: plainPathKeys},
	{Names: []string{"repl"}, Code: []string{"code"}},
	{Names: []string{"workflow"}, Code: []string{"script"}, Read: []string{"scriptPath"}},

	// Reading files.
	{Names: readNames, Family: Read, Fit: Same, Read: pathKeys, CorrectsPaths: true},
	{Names: []string{"view"}, Family: Read, Fit: Variant, Read: pathKeys},
	{
		Names: []string{
			"view_image", "read_lsp", "lsp", "read_artifact_file", "artifact", "send_user_file", "notebook_read",
			"read_text_file",
		},
		Family: Read,
		Read:   []string{"file_path", "path", "filePath", "notebook_path", "files"},
	},
	{
		Names: []string{"read_many_files", "read_multiple_files"}, Family: Read,
		Glob: []string{"include", "paths"}, CorrectsPaths: true,
	},
	{
		Names: []string{"grep", "grep_files", "grep_search", "search_file_content"}, Family: Read,
		Search: []string{"path", "paths", "dir_path", "file_path"},
		Glob:   []string{"glob", "include", "include_pattern"}, CorrectsPaths: true,
	},
	{
		Names: []string{"glob", "glob_gemini", "ls", "list_dir", "list_directory"}, Family: Read,
		Read: []string{"path", "dir_path"}, CorrectsPaths: true,
	},

	// Writing, moving and deleting files.
	{Names: writeNames, Family: Write, Fit: Same, Write: pathKeys, CorrectsPaths: true},
	{Names: []string{"create"}, Family: Write, Fit: Variant, Write: pathKeys},
	{
		Names: []string{
			"write_artifact_file", "append_file", "append_to_file", "create_directory", "make_directory", "mkdir",
		},
		Family: Write,
		Write:  []string{"file_path", "path", "dirPath"},
	},
	{
		Names: []string{"delete", "delete_file", "remove_file", "delete_directory", "remove_directory"}, Family: Write,
		Delete: []string{"file_path", "path", "target_file"},
	},
	{Names: []string{"move_file"}, Family: Write, Move: []string{"source"}, Write: []string{"destination"}},
	{Names: []string{"copy_file"}, Family: Write, Read: []string{"source"}, Write: []string{"destination"}},
	{
		Names: []string{"memory"}, Family: Write, Views: true,
		Write: []string{"file_path", "path", "new_path"}, Move: []string{"old_path"},
	},
	{Names: []string{"fetch_mcp_resource"}, Family: Write, Write: []string{"download_path"}, Untrusted: true},

	// Editing files.
	{Names: []string{"edit", "edit_file", "str_replace"}, Family: Edit, Fit: Same, Write: pathKeys},
	{Names: []string{"replace"}, Family: Edit, Fit: Same, WriteOrFind: pathKeys, CorrectsPaths: true},
	{Names: []string{"replace_string_in_file", "insert_edit_into_file"}, Family: Edit, Fit: Variant, Write: pathKeys},
	{Names: []string{"multi_edit", "edit_notebook_file", "edit_block"}, Family: Edit, Write: pathKeys},
	{Names: []string{"multi_replace_string_in_file"}, Family: Edit, Write: []string{"replacements.filePath"}},
	{Names: []string{"str_replace_based_edit_tool", "str_replace_editor"}, Family: Edit, Views: true, Write: pathKeys},
	{Names: []string{"notebook_edit"}, Family: Edit, Write: []string{"notebook_path"}},
	{Names: []string{"apply_patch"}, Family: Patch, Fit: Same, Patch: patchKeys},
	{Names: []string{"memory_apply_patch"}, Family: Patch, Patch: patchKeys},

	// The web.
	{
		Names: []string{"web_fetch", "fetch_webpage", "fetch"}, Family: Fetch,
		Fetch: []string{"url", "urls"}, FetchLinks: []string{"prompt"}, Untrusted: true,
	},
	{
		Names:     []string{"web_search", "google_web_search", "read_mcp_resource", "read_mcp_resource_tool"},
		Untrusted: true,
	},

	// These touch no file themselves, whatever their arguments are called.
	{Names: subagentNames, Family: Subagent, Fit: Same},
	{Names: []string{
		"invoke_agent", "spawn_agent", "read_agent", "write_agent", "list_agents", "list_agent_models",
		"send_message", "send_agent_message", "report_findings",
		"enter_worktree", "exit_worktree", "set_working_directory",
		"skill", "activate_skill", "tool_search", "fetch_copilot_cli_documentation",
		"cron_create", "cron_delete", "cron_list", "schedule_wakeup", "wait",
		"task_stop", "task_create", "task_get", "task_list", "task_update", "task_output",
		"todo_write", "write_todos", "update_topic", "update_plan", "enter_plan_mode", "exit_plan_mode",
		"read_background_output", "list_background_processes", "list_bash", "read_bash", "stop_bash",
		"sql", "session_store_sql",
	}},
}
