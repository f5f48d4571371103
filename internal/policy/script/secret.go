package script

import (
	"regexp"
	"strings"
	"sync"

	"github.com/hooks/hooks/internal/secret/dotenv"
)

// assignmentPattern finds a name with its literal value, as a shell, make, just and most
// languages spell that. The default in ${NAME:-value} is one too.
var assignmentPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(\w+)[ \t]*(?:[:?+]*=|:-)[ \t]*("[^"$]+"|'[^']+'|[^\s"'$;}]+)`)
})

// Secrets returns the secrets that the files read so far give to their variables. Where
// such a variable is filled in, nothing but the value itself gives the secret away.
func (f *Files) Secrets() []string {
	var variables []string
	for _, script := range f.texts {
		for line := range strings.Lines(script) {
			if !strings.Contains(line, "=") && !strings.Contains(line, ":-") {
				continue
			}
			for _, found := range assignmentPattern().FindAllStringSubmatch(line, -1) {
				variables = append(variables, found[1]+"="+strings.Trim(found[2], `"'`))
			}
		}
	}
	return append(dotenv.InEnvironment(variables), f.concealed...)
}

// Conceal adds a text from a file to [Files.Secrets].
func (f *Files) Conceal(secret string) { f.concealed = append(f.concealed, secret) }
