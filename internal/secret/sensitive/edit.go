package sensitive

import (
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/text"
)

// Added returns the arguments of a tool that edits files, without the text that the
// files hold already: what is to be replaced, and the lines that a patch removes or keeps.
func Added(args string) string {
	added, err := rawjson.Rewrite(args, nil, func(leaf rawjson.Leaf) string {
		key := strings.ReplaceAll(text.Fold(leaf.Under), "_", "")
		switch {
		case leaf.IsKey || leaf.IsNumber:
		case slices.Contains([]string{"oldstring", "oldstr", "oldtext"}, key):
			return ""
		case strings.HasPrefix(strings.TrimSpace(leaf.Text), "*** Begin Patch"):
			return addedLines(leaf.Text)
		}
		return leaf.Text
	})
	if err != nil {
		return args
	}
	return added
}

func addedLines(patch string) string {
	var added strings.Builder
	for line := range strings.Lines(patch) {
		if line[0] != '-' && line[0] != ' ' && !strings.HasPrefix(line, "@@") {
			added.WriteString(line)
		}
	}
	return added.String()
}
