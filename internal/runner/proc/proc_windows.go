package proc

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/windows"
)

// A group is a process and its descendants: a job object.
type group struct{ *job }

type job struct {
	mu     sync.Mutex
	handle windows.Handle // 0 once released
}

// The process starts suspended, so that it has no child before it is in its job.
func groupAttr() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{
		CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_SUSPENDED, HideWindow: true,
	}
}

func detachAttr() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.DETACHED_PROCESS}
}

func newGroup(leader *os.Process) (group, error) {
	handle, err := windows.CreateJobObject(nil, nil)
	g := group{&job{handle: handle}}
	if err == nil {
		var assignErr error
		err = leader.WithHandle(func(process uintptr) {
			assignErr = windows.AssignProcessToJobObject(handle, windows.Handle(process))
		})
		err = errors.Join(err, assignErr)
	}
	if err == nil {
		err = resume(uint32(leader.Pid))
	}
	if err != nil {
		_ = leader.Kill()
		_, _ = leader.Wait()
		g.release()
		return g, fmt.Errorf("it cannot start in a job object: %w", err)
	}
	return g, nil
}

// resume starts the one thread of a suspended process.
func resume(pid uint32) error {
	snapshot, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPTHREAD, 0)
	if err != nil {
		return err
	}
	defer func() { _ = windows.CloseHandle(snapshot) }()
	entry := windows.ThreadEntry32{Size: uint32(binary.Size(windows.ThreadEntry32{}))}
	for err = windows.Thread32First(snapshot, &entry); err == nil; err = windows.Thread32Next(snapshot, &entry) {
		if entry.OwnerProcessID != pid {
			continue
		}
		thread, err := windows.OpenThread(windows.THREAD_SUSPEND_RESUME, false, entry.ThreadID)
		if err != nil {
			return err
		}
		_, err = windows.ResumeThread(thread)
		return errors.Join(err, windows.CloseHandle(thread))
	}
	return err
}

func (g group) kill() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.handle != 0 {
		_ = windows.TerminateJobObject(g.handle, 1)
	}
}

// terminate kills, since a job cannot be asked to end.
func (g group) terminate() { g.kill() }

// deserted reports whether the last process of the group has exited.
func (g group) deserted() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	var info struct { // JOBOBJECT_BASIC_ACCOUNTING_INFORMATION
		_      [4]int64
		_, _   uint32
		active uint32
		_      uint32
	}
	var pin runtime.Pinner
	pin.Pin(&info)
	defer pin.Unpin()
	err := windows.QueryInformationJobObject(g.handle, windows.JobObjectBasicAccountingInformation,
		reflect.ValueOf(&info).Pointer(), uint32(binary.Size(info)), nil)
	return err == nil && info.active == 0
}

func (g group) release() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.handle != 0 {
		_ = windows.CloseHandle(g.handle)
		g.handle = 0
	}
}

func disown(child *os.Process) { _ = child.Release() }

// scratchFile returns a file that is gone once its last user closes it.
func scratchFile() (*os.File, error) {
	name := filepath.Join(os.TempDir(), "hook-stdin-"+rand.Text())
	return os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL|windows.O_FILE_FLAG_DELETE_ON_CLOSE, 0o600)
}

func envKey(name string) string { return strings.ToUpper(name) }

// checkArgv refuses words that cmd.exe, which runs batch files, would take
// for commands however they are quoted.
func checkArgv(program string, argv []string) error {
	ext := strings.ToLower(filepath.Ext(program))
	if (ext == ".bat" || ext == ".cmd") && slices.ContainsFunc(argv[1:], func(word string) bool {
		return strings.ContainsAny(word, "\"%!^&|<>\r\n")
	}) {
		return fmt.Errorf("%s is a batch file, and an argument holds a character that cmd.exe would run: "+
			"pass it in env", program)
	}
	return nil
}

func runnable(fs.FileInfo) bool { return true }

// othersCanWrite reports false: access lists are not examined.
func othersCanWrite(fs.FileInfo) bool { return false }
