package testenv

import "os"

// An M runs tests, as [testing.M] does.
type M interface{ Run() int }

// OwnState returns m with a state directory that lasts as long as its tests, so that
// their copies of files stay out of the user's. It is for TestMain.
func OwnState(m M) M { return ownState{m} }

type ownState struct{ M }

func (m ownState) Run() int {
	dir, err := os.MkdirTemp("", "state")
	if err == nil {
		err = os.Setenv("XDG_STATE_HOME", dir)
	}
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	return m.M.Run()
}
