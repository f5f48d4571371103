package dotenv

import (
	"os"
	"path/filepath"
	"strings"
)

// InMainCheckout returns the directory that matches dir in the main checkout, if dir
// is in a linked git worktree, and else "". Git does not copy an ignored file to a worktree,
// but the programs that run there often use its secrets.
func InMainCheckout(dir string) string {
	for checkout := dir; checkout != filepath.Dir(checkout); checkout = filepath.Dir(checkout) {
		info, err := os.Stat(filepath.Join(checkout, ".git"))
		if err != nil {
			continue
		}
		if info.IsDir() {
			break
		}
		common := follow(follow(checkout, ".git"), "commondir")
		if filepath.Base(common) != ".git" {
			break
		}
		return filepath.Join(filepath.Dir(common), strings.TrimPrefix(dir, checkout))
	}
	return ""
}

// follow returns the path that one of git's files in dir holds, or "" if there is none.
func follow(dir, name string) string {
	file := filepath.Join(dir, name)
	info, err := os.Stat(file)
	if dir == "" || err != nil || !info.Mode().IsRegular() || info.Size() > maxFileSize {
		return ""
	}
	link, err := os.ReadFile(file)
	if err != nil {
		return ""
	}
	path := strings.TrimSpace(strings.TrimPrefix(string(link), "gitdir:"))
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}
