package proc

import (
	"os"
	"reflect"
	"runtime"

	"golang.org/x/sys/windows"
)

// A lifeline has the system end a job when the host dies, and with it the
// job's last handle. The zero value does nothing.
type lifeline struct{ wanted bool }

func newLifeline(stdio []*os.File) (lifeline, []*os.File) { return lifeline{true}, stdio }

func (l lifeline) tie(g group) { l.limit(g, windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE) }

// cut lets what is left of the group live on.
func (l lifeline) cut(g group) { l.limit(g, 0) }

func (l lifeline) limit(g group, flags uint32) {
	if !l.wanted || g.job == nil {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	var info windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	info.BasicLimitInformation.LimitFlags = flags
	var pin runtime.Pinner
	pin.Pin(&info)
	defer pin.Unpin()
	_, _ = windows.SetInformationJobObject(g.handle, windows.JobObjectExtendedLimitInformation,
		reflect.ValueOf(&info).Pointer(), uint32(reflect.TypeOf(info).Size()))
}
