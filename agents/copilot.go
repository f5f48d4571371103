package agents

import "path/filepath"

// inlineFiles returns a project's settings that are not only for hooks: the shared
// file, and then the local one.
func (p *profile) inlineFiles(project string) []string {
	dir := filepath.Join(project, p.inlineDir)
	return []string{filepath.Join(dir, "settings.json"), filepath.Join(dir, "settings.local.json")}
}

// copilotSkipped gives notice of hooks in the file that Copilot keeps for itself.
func copilotSkipped(p *profile) []string {
	home, err := p.home()
	if err != nil {
		return nil
	}
	l := p.loadOrEmpty(filepath.Join(home, "config.json"))
	if len(l.handlers) == 0 {
		return nil
	}
	return []string{
		l.at(l.doc.Root.Get("hooks"), "skipped: move these to the settings.json beside it, and import again"),
	}
}
