package tool

var (
	dirKeys = []string{"workdir", "dir_path", "cwd", "directory", "working_directory", "working_dir"}
	// plainPathKeys are taken for paths even in a tool that is not about files.
	plainPathKeys = []string{"file_path", "path"}
	notebookKeys  = []string{"notebook_path", "target_notebook", "file_path", "path"}
	// Claude Code, Copilot, Gemini and Letta have the first; VS Code and Cursor have the second.
	descriptionKeys = []string{"description", "explanation"}
)

// unknown is what is guessed of a tool that has no row. Its URL may be wrapped in an object.
var unknown = Tool{
	Command: []string{"command", "cmd", "cli_command"}, Dir: dirKeys,
	Read:  []string{"file_path", "path", "filePath", "local_path", "localPath"},
	Fetch: []string{"url.url"}, Resource: []string{"uri"},
}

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
	// Eino's name for its shell is also that of other hosts' tools for a database.
	{Names: []string{"execute"}, Family: Shell, Fit: Variant, Command: commandKeys, guessed: true},
	{
		Names: []string{"create_and_run_task", "copilot_create_and_run_task"}, Family: Shell,
		Command: []string{"task.command"}, Dir: []string{"workspaceFolder"}, guessed: true,
	},
	{
		Names: []string{"monitor"}, Family: Shell, Fit: Variant,
		Command: commandKeys, Dir: dirKeys, Read: plainPathKeys, Description: descriptionKeys,
		Fetch: []string{"ws.url"},
	},
	{
		Names: []string{"power_shell"}, Family: Shell, PowerShell: true,
		Command: commandKeys, Dir: dirKeys, Read: plainPathKeys, Description: descriptionKeys,
	},
	{
		Names: []string{"write_stdin", "write_shell_stdin"}, Family: Shell,
		Command: []string{"chars"}, Read: plainPathKeys,
	},
	{Names: []string{"write_bash"}, Family: Shell, Command: []string{"input"}, Read: plainPathKeys},
	{Names: []string{"repl"}, Code: []string{"code"}},
	{Names: []string{"workflow"}, Code: []string{"script"}, Read: []string{"scriptPath"}},

	// Reading files.
	{Names: readNames, Family: Read, Fit: Same, Read: pathKeys, CorrectsPaths: true},
	{Names: []string{"view"}, Family: Read, Fit: Variant, Read: pathKeys},
	{
		Names: []string{
			"view_image", "read_lsp", "lsp", "read_artifact_file", "artifact", "send_user_file", "notebook_read",
			"read_text_file", "read_media_file", "show_file", "read_lints", "get_errors", "read_notebook_cell_output",
			"copilot_read_file", "copilot_get_errors", "copilot_get_notebook_summary",
			"zoom_image", "display_image",
			"lsp_diagnostics", "lsp_references", "lsp_definition", "lsp_symbols", "lsp_call_hierarchy",
		},
		Family: Read,
		Read:   []string{"file_path", "path", "filePath", "notebook_path", "files", "file_paths", "filePaths", "paths"},
	},
	{
		Names: []string{"read_many_files", "read_multiple_files"}, Family: Read,
		Glob: []string{"include", "paths"}, CorrectsPaths: true,
	},
	{
		Names: []string{
			"grep", "rg", "grep_files", "grep_search", "search_file_content", "copilot_find_text_in_files",
		},
		Family: Read,
		Search: []string{"path", "paths", "dir_path", "file_path"},
		Glob:   []string{"glob", "include", "include_pattern", "includePattern"}, CorrectsPaths: true,
	},
	{
		Names:  []string{"glob", "glob_gemini", "ls", "list_dir", "list_directory", "copilot_list_directory"},
		Family: Read,
		Read:   []string{"path", "dir_path", "file_path", "target_directory"}, CorrectsPaths: true,
	},
	// pi's name for glob is also that of other hosts' tools for a database.
	{Names: []string{"find"}, Read: []string{"path"}, CorrectsPaths: true, guessed: true},
	{
		Names: []string{
			"read_mcp_resource", "read_mcp_resource_tool", "read_mcp_resource_dir", "read_mcp_resource_dir_tool",
		},
		Family: Read, Resource: []string{"uri"}, Untrusted: true,
	},

	// Writing, moving and deleting files.
	{Names: writeNames, Family: Write, Fit: Same, Write: pathKeys, CorrectsPaths: true},
	{Names: []string{"download"}, Family: Write, Write: []string{"file_path"}, guessed: true},
	{Names: []string{"create", "copilot_create_file"}, Family: Write, Fit: Variant, Write: pathKeys},
	{
		Names: []string{
			"write_artifact_file", "append_file", "append_to_file", "create_directory", "make_directory", "mkdir",
			"copilot_create_directory",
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
	{
		Names: []string{"fetch_mcp_resource"}, Family: Write,
		Write: []string{"download_path"}, Resource: []string{"uri"}, Untrusted: true,
	},

	// Editing files.
	{
		Names: []string{"edit", "edit_file", "str_replace"}, Family: Edit, Fit: Same,
		Write: pathKeys, CorrectsPaths: true,
	},
	{Names: []string{"replace"}, Family: Edit, Fit: Same, WriteOrFind: pathKeys, CorrectsPaths: true},
	{Names: []string{"replace_string_in_file", "insert_edit_into_file"}, Family: Edit, Fit: Variant, Write: pathKeys},
	{
		Names: []string{
			"multi_edit", "edit_notebook_file", "edit_block", "search_replace", "lsp_rename", "lsp_replace_symbol",
			"copilot_insert_edit", "copilot_replace_string", "copilot_edit_notebook",
		},
		Family: Edit, Write: pathKeys,
	},
	{
		Names: []string{"multi_replace_string_in_file", "copilot_multi_replace_string"}, Family: Edit,
		Write: []string{"replacements.filePath"},
	},
	{Names: []string{"str_replace_based_edit_tool", "str_replace_editor"}, Family: Edit, Views: true, Write: pathKeys},
	{Names: []string{"notebook_edit", "edit_notebook"}, Family: Edit, Write: notebookKeys},
	{Names: []string{"apply_patch"}, Family: Patch, Fit: Same, Patch: patchKeys},
	{Names: []string{"memory_apply_patch", "copilot_apply_patch"}, Family: Patch, Patch: patchKeys},

	// The web.
	{
		Names: []string{
			"web_fetch", "fetch_webpage", "fetch", "agentic_fetch", "open_simple_browser",
			"copilot_fetch_web_page", "copilot_open_simple_browser",
		},
		Family: Fetch,
		Fetch:  []string{"url", "urls"}, FetchLinks: []string{"prompt"}, Untrusted: true,
	},
	{
		Names:     []string{"web_search", "google_web_search", "sourcegraph", "code_search"},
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
		"ask_user_question", "list_mcp_resources", "list_mcp_resources_tool", "transfer_to_agent",
		"manage_todo_list", "run_subagent", "get_terminal_output", "get_task_output",
		"get_goal", "update_goal", "propose_goal", "loop_wakeup", "record_artifact", "record_source",
		"list_mcp_resource_templates",
		"todos", "question", "job_output", "job_kill", "crush_info", "crush_logs", "lsp_restart",
		"tool_call", "codemode", // hooks are shown each call that these make
	}},
}
