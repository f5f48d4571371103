//go:build integration && linux

package agenttest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

// provision fills the cache with what it lacks, and bin with hooks and node.
func provision(bin string) error {
	if err := os.MkdirAll(cacheDir(), 0o755); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(cacheDir(), "lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()

	node, err := findNode()
	if err != nil {
		return err
	}
	if err := os.Symlink(node, filepath.Join(bin, "node")); err != nil {
		return err
	}
	for _, d := range append([]driver{cursorEngine}, drivers...) {
		if err := d.install(filepath.Dir(node)); err != nil {
			return fmt.Errorf("installing %s: %w", d.pkg, err)
		}
	}
	build := exec.Command("go", "build", "-o", bin, "github.com/hooks/hooks/cmd/hooks")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	return runQuietly(build)
}

func cacheDir() string {
	if dir := os.Getenv("HOOKS_AGENT_CACHE"); dir != "" {
		return dir
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		dir = os.TempDir()
	}
	return filepath.Join(dir, "hooks-agents")
}

// findNode returns Node 22 or later: the machine's, or else conda-forge's.
func findNode() (string, error) {
	prefix := filepath.Join(cacheDir(), "node")
	cached := filepath.Join(prefix, "bin", "node")
	for _, node := range []string{"node", cached} {
		if exec.Command(node, "-e", "process.exit(parseInt(process.versions.node) < 22 ? 1 : 0)").Run() == nil {
			return exec.LookPath(node)
		}
	}
	err := runQuietly(exec.Command("micromamba", "create", "--yes", "--prefix", prefix, "--channel", "conda-forge",
		"nodejs>=22"))
	if errors.Is(err, exec.ErrNotFound) {
		return "", errors.New("the agents need Node 22 or later: put it on PATH, or micromamba to fetch it")
	}
	return cached, err
}

func (d *driver) dir() string { return filepath.Join(cacheDir(), path.Base(d.pkg)) }

// install runs none of the package's scripts. Its directory appears whole, or
// not at all.
func (d *driver) install(nodeDir string) error {
	if _, err := os.Stat(d.dir()); err == nil {
		return nil
	}
	partial := d.dir() + ".partial"
	err := errors.Join(os.RemoveAll(partial), os.Mkdir(partial, 0o755),
		os.WriteFile(filepath.Join(partial, "package.json"), []byte(`{"private": true}`), 0o644))
	if err != nil {
		return err
	}
	script := `npm install --no-audit --no-fund --ignore-scripts "$1"`
	args := []string{d.pkg}
	if d.bundleNeeds != "" {
		script += ` && tar -xzf "$(npm pack --silent --ignore-scripts "$2")"`
		args = []string{d.bundleNeeds, d.pkg}
	}
	npm := exec.Command("sh", append([]string{"-c", script, "sh"}, args...)...)
	npm.Dir, npm.Env = partial, append(os.Environ(), "PATH="+nodeDir+":"+os.Getenv("PATH"))
	if err := runQuietly(npm); err != nil {
		return err
	}
	return os.Rename(partial, d.dir())
}

func runQuietly(cmd *exec.Cmd) error {
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", strings.Join(cmd.Args, " "), err, out)
	}
	return nil
}
