package effect

import (
	"strings"

	"github.com/hooks/hooks/internal/text"
)

// A tool is a row of the table of tools.
type tool struct {
	// names are folded and lack underscores, so that ShellCommand is shell_command.
	names string
	// like is the tool whose deny and ask rules cover this one too.
	like string
	// keys say what each argument is, as key=use. The uses are:
	//
	//	shell, code, dir, patch, url   a command, a program's text, and so on
	//	urls                           prose that holds URLs
	//	read, write, delete, move      a path
	//	search                         a path that is read with all below it
	//	glob                           globs of files that are read, below that path
	//	bare                           a path that is written, or else searched for
	keys string
	// respells is set if the agent may change a path after a hook has judged it:
	// see [respellings].
	respells bool
}

const (
	shellKeys = "command=shell cmd=shell workdir=dir dir_path=dir cwd=dir directory=dir working_directory=dir"
	// usualKeys is what is guessed of a tool that has no row.
	usualKeys = shellKeys + " file_path=read path=read url=url"
)

// The first row that is like a tool also describes the host's aliases of it.
var tools = [...]tool{
	{
		names: "shell bash shellcommand runshellcommand execcommand runcommand executecommand runterminalcmd " +
			"runinterminal sendtoterminal localshell powershell",
		like: "shell",
		keys: shellKeys,
	},
	{names: "monitor", like: "shell", keys: shellKeys + " ws=url"},
	{names: "writestdin", like: "shell", keys: "chars=shell"},
	{names: "writebash", like: "shell", keys: "input=shell"},
	{names: "repl", keys: "code=code"},
	{names: "workflow", keys: "script=code scriptpath=read"},

	{
		names:    "read readfile readfilegemini viewfile",
		like:     "read",
		keys:     "file_path=read path=read filepath=read absolute_path=read",
		respells: true,
	},
	{
		names: "view viewimage readlsp lsp readartifactfile artifact senduserfile notebookread readtextfile",
		like:  "read",
		keys:  "file_path=read path=read filepath=read notebook_path=read files=read",
	},
	{names: "readmanyfiles readmultiplefiles", like: "read", keys: "include=glob paths=glob", respells: true},
	{
		names: "grep grepfiles grepsearch searchfilecontent",
		like:  "read",
		keys: "path=search paths=search dir_path=search file_path=search glob=glob include=glob " +
			"include_pattern=glob",
		respells: true,
	},
	{names: "glob globgemini ls listdir listdirectory", like: "read", keys: "path=read dir_path=read", respells: true},

	{
		names:    "write writefile writefilegemini writetofile createfile",
		like:     "write",
		keys:     "file_path=write path=write filepath=write",
		respells: true,
	},
	{names: "create writeartifactfile", like: "write", keys: "file_path=write path=write"},
	{
		names: "edit editfile strreplace multiedit replacestringinfile inserteditintofile editnotebookfile",
		like:  "edit",
		keys:  "file_path=write path=write filepath=write",
	},
	{names: "multireplacestringinfile", like: "edit", keys: "replacements=write"},
	{names: "replace", like: "edit", keys: "file_path=bare path=bare", respells: true},
	{names: "notebookedit", like: "edit", keys: "notebook_path=write"},
	{
		names: "applypatch memoryapplypatch",
		like:  "apply_patch",
		keys:  "command=patch input=patch patch=patch patchtext=patch",
	},
	{names: "memory", keys: "file_path=write path=write old_path=move new_path=write"},
	{names: "deletefile delete", like: "write", keys: "file_path=delete path=delete target_file=delete"},
	{names: "movefile", like: "write", keys: "source=move destination=write"},
	{
		names: "createdirectory makedirectory mkdir appendfile appendtofile editblock",
		keys:  "file_path=write path=write dirpath=write",
	},
	{names: "deletedirectory removedirectory removefile", keys: "file_path=delete path=delete"},
	{names: "fetchmcpresource", keys: "download_path=write"},
	{names: "copyfile", keys: "source=read destination=write"},

	{names: "webfetch fetchwebpage fetch", like: "webfetch", keys: "url=url urls=url prompt=urls"},

	// These touch no file themselves, whatever their arguments are called.
	{names: "enterworktree exitworktree setworkingdirectory agent task invokeagent spawnagent skill activateskill " +
		"toolsearch websearch googlewebsearch " +
		"croncreate crondelete cronlist schedulewakeup sendmessage sendagentmessage listagents listagentmodels " +
		"reportfindings " +
		"taskstop taskcreate taskget tasklist taskupdate taskoutput todowrite writetodos updatetopic enterplanmode " +
		"exitplanmode " +
		"readbackgroundoutput listbackgroundprocesses wait updateplan " +
		"listbash readbash stopbash readagent writeagent sql sessionstoresql fetchcopilotclidocumentation"},
}

func toolNamed(name string) *tool {
	name = strings.ReplaceAll(text.Fold(name), "_", "")
	for i := range tools {
		if strings.Contains(tools[i].names, name) && listed(name, tools[i].names) {
			return &tools[i]
		}
	}
	return nil
}

// useOf returns what the argument key is, by a list of key=use.
func useOf(key, keys string) string {
	for pair := range strings.SplitSeq(keys, " ") {
		if name, use, _ := strings.Cut(pair, "="); strings.EqualFold(name, key) {
			return use
		}
	}
	return ""
}
