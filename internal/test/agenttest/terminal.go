//go:build integration && linux

package agenttest

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"strconv"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// Terminal runs the agent in a terminal until that shows the text, and ends it
// there. Nothing is typed.
func (s *Sandbox) Terminal(text string, script ...Call) {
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

	var shown []byte
	for buf := make([]byte, 4096); !bytes.Contains(shown, []byte(text)); {
		n, err := screen.Read(buf)
		require.NoError(s.t, err, "the agent ended or hung before it showed %q:\n%q", text, shown)
		shown = append(shown, buf[:n]...)
	}
}
