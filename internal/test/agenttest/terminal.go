//go:build integration && linux

package agenttest

import (
	"errors"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// A Cue is a text that the terminal is to show, and the keys to press when it has.
type Cue struct{ Text, Keys string }

// Terminal runs the agent in a terminal until that shows the text, and ends it
// there. Nothing is typed.
func (s *Sandbox) Terminal(text string, script ...Call) {
	s.t.Helper()
	s.Converse([]Cue{{Text: text}}, script...)
}

// Converse runs the agent in a terminal, and ends it after the last of the cues.
func (s *Sandbox) Converse(cues []Cue, script ...Call) {
	s.t.Helper()
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	require.NoError(s.t, err)
	defer screen.Close()
	fd := int(screen.Fd())
	require.NoError(s.t, unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0))
	require.NoError(s.t, unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: 50, Col: 250}))
	number, err := unix.IoctlGetInt(fd, unix.TIOCGPTN)
	require.NoError(s.t, err)
	tty, err := os.OpenFile("/dev/pts/"+strconv.Itoa(number), os.O_RDWR|unix.O_NOCTTY, 0)
	require.NoError(s.t, err)

	s.model.play(script)
	cmd := s.Command(append(slices.Clone(s.Flags), s.Prompt)...)
	cmd.Stdin = tty
	cmd.Stdout = tty
	cmd.Stderr = tty
	cmd.SysProcAttr.Setctty = true
	require.NoError(s.t, errors.Join(cmd.Start(), tty.Close()))
	defer func() { _, _ = cmd.Cancel(), cmd.Wait() }()

	for _, cue := range cues {
		var shown []byte
		for buf := make([]byte, 4096); !strings.Contains(letters(string(shown)), letters(cue.Text)); {
			n, err := screen.Read(buf)
			require.NoError(s.t, err, "the agent ended or hung before it showed %q:\n%s",
				cue.Text, letters(string(shown)))
			shown = append(shown, buf[:n]...)
		}
		if cue.Keys != "" {
			time.Sleep(time.Second) // a prompt ignores the keys that come right after it appears
			_, err := screen.WriteString(cue.Keys)
			require.NoError(s.t, err)
		}
	}
}

var spacing = regexp.MustCompile(`\x1b\[[0-9;?<>=]*[a-zA-Z]|\s`)

// letters drops the codes and the spaces of a text, since an agent may move the cursor in place of a space.
func letters(text string) string { return spacing.ReplaceAllString(text, "") }
