package agents

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
)

func geminiUntrusted(in *installation) string {
	const env = "GEMINI_CLI_TRUST_WORKSPACE"
	userFile, _ := in.p.userFile() // with none, nothing is trusted
	checks := in.p.loadOrEmpty(userFile).doc.Root.Get("security").Get("folderTrust").Get("enabled").JSON() != "false"
	switch {
	case os.Getenv(env) == "false" || os.Getenv("GEMINI_RESTRICTED_MODE") == "true":
		return "Gemini CLI runs no hook while the environment says that nothing is trusted: unset " + env +
			" and GEMINI_RESTRICTED_MODE"
	case os.Getenv(env) == "true" || !checks:
		return ""
	}

	// The longest path that holds the project decides.
	rules := in.p.loadOrEmpty(cmp.Or(os.Getenv("GEMINI_CLI_TRUSTED_FOLDERS_PATH"),
		filepath.Join(filepath.Dir(userFile), "trustedFolders.json")))
	longest, trusted := -1, false
	if root := rules.doc.Root; root.IsObject() {
		for _, rule := range root.Items {
			dir := rule.Key
			level, _ := rule.Text()
			if level == "TRUST_PARENT" {
				dir = filepath.Dir(dir)
			}
			if len(rule.Key) > longest && within(dir, in.Project) {
				longest, trusted = len(rule.Key), level == "TRUST_FOLDER" || level == "TRUST_PARENT"
			}
		}
	}
	if trusted {
		return ""
	}
	return "Gemini CLI runs no hook in a directory that is not trusted: start it in " + in.Project +
		" and trust that, or set " + env + "=true"
}

func copilotUntrusted(in *installation) string {
	home, _ := in.p.home() // with none, nothing is trusted
	config := in.p.loadOrEmpty(filepath.Join(home, "config.json"))
	dirs := read[[]string](config,
		cmp.Or(config.doc.Root.Get("trustedFolders"), config.doc.Root.Get("trusted_folders")))
	if in.user || os.Getenv("COPILOT_ALLOW_ALL") == "true" || slices.ContainsFunc(dirs, func(dir string) bool {
		return within(dir, in.Project)
	}) {
		return ""
	}
	return "Copilot CLI runs no hook of a project that is not trusted: start it in " + in.Project +
		", and trust that for future sessions"
}
