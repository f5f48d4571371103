package agents

import (
	"encoding/json"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/tool"
)

// Most agents report a command that has failed as a tool that has succeeded. This file finds
// its exit code all the same, so that tests which fail do not set a mark.

// noteExitCode puts in the payload how the command of a call has ended, if the agent shows that.
func (p *profile) noteExitCode(c *call) {
	if p.exitCode == nil || c.toolErr != nil {
		return
	}
	switch code, told := p.exitCode(c); {
	case !told || !c.runsCommand():
	case code == "":
		c.payload["exit_code"] = nil
	default:
		c.payload["exit_code"] = json.Number(code)
	}
}

func (c *call) runsCommand() bool { return tool.Builtin(c.tool.Name).Family == tool.Shell }

// number returns text if it is a whole number, and else "".
func number(text string) string {
	if n, err := strconv.Atoi(text); err == nil {
		return strconv.Itoa(n)
	}
	return ""
}

// claudeExitCode knows that Claude Code takes the 1 of test, grep or diff for an answer,
// and reports a command in the background as soon as that has started.
func claudeExitCode(c *call) (code string, told bool) {
	result := maps.Collect(rawjson.Members(c.result))
	has := func(key string) bool { return rawjson.Text(result[key]) != "" }
	if has("backgroundTaskId") || result["interrupted"] == "true" {
		return "", true
	}
	return "1", has("returnCodeInterpretation")
}

// geminiExitCode reads the lines after the output, where there is none for a code of 0.
func geminiExitCode(c *call) (code string, told bool) {
	if rawjson.Field(string(c.tool.Args), "is_background") == "true" {
		return "", true
	}
	const trailer = 5
	lines := strings.Split(rawjson.Text(c.result), "\n")
	for _, line := range lines[max(0, len(lines)-trailer):] {
		if code, ok := strings.CutPrefix(line, "Exit Code: "); ok {
			return number(code), true
		}
		if strings.HasPrefix(line, "Signal: ") {
			return "", true
		}
	}
	return "", false
}

// qwenExitCode reads the lines after the output, which a command in the background lacks.
func qwenExitCode(c *call) (code string, told bool) {
	const label = "\nExit Code: "
	output := rawjson.Text(c.result)
	i := strings.LastIndex(output, label)
	if i < 0 {
		return "", true
	}
	code, _, _ = strings.Cut(output[i+len(label):], "\n")
	return number(code), true
}

// copilotExitCode reads the last line, as in <shellId: 0 completed with exit code 1>.
func copilotExitCode(c *call) (code string, told bool) {
	output := strings.TrimSpace(rawjson.Text(c.result))
	last := output[strings.LastIndexByte(output, '\n')+1:]
	_, code, _ = strings.Cut(strings.TrimSuffix(last, ">"), "exit code ")
	return number(code), strings.HasPrefix(last, "<") && strings.Contains(last, "shellId")
}

// cursorExitCode reads the object that Cursor makes of a command's end.
func cursorExitCode(c *call) (code string, told bool) {
	code = number(rawjson.Field(c.result, "exitCode"))
	return code, code != ""
}

// codexExitCode reads the end of the session's transcript, which alone has it.
func codexExitCode(c *call) (code string, told bool) {
	if !c.runsCommand() {
		return "", false
	}
	path, _ := c.payload["transcript_path"].(string)
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return "", false
	}
	file, err := os.Open(path)
	if err != nil {
		return "", false
	}
	defer file.Close()
	for _, size := range []int64{64 << 10, 8 << 20} { // the line also holds the output
		tail, _ := io.ReadAll(io.NewSectionReader(file, max(0, info.Size()-size), size))
		for _, line := range slices.Backward(strings.Split(string(tail), "\n")) {
			if !strings.Contains(line, `"CommandExecution"`) {
				continue
			}
			item := rawjson.Field(rawjson.Field(line, "payload"), "item")
			code = number(rawjson.Field(item, "exit_code"))
			if code != "" && rawjson.Text(rawjson.Field(item, "id")) == c.tool.ID {
				return code, true
			}
		}
	}
	return "", true
}
