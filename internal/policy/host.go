package policy

import (
	"fmt"
	"strings"

	"github.com/hooks/hooks/internal/policy/pattern"
	"github.com/hooks/hooks/internal/policy/shell"
)

func parseHosts(list string) ([]string, error) {
	hosts, err := alternatives(strings.ToLower(strings.TrimPrefix(list, "domain:")))
	for i, host := range hosts {
		if strings.ContainsAny(host, "/@ ,|") || strings.Count(host, ":") == 1 {
			return nil, fmt.Errorf("%q is no host: write one name with no scheme, port or path, "+
				"as in *.example.com, or several as {a.com,b.com}", host)
		}
		hosts[i] = strings.Trim(strings.TrimSuffix(host, "."), "[]")
	}
	return hosts, err
}

// matchHost reports how a host, which may have wildcards, matches a pattern. A
// leading *. is any subdomain, and any other star but a lone one stops at a dot.
func matchHost(glob, host string) answer {
	rest, anyDepth := strings.CutPrefix(glob, "*.")
	switch {
	case glob == "*":
		return yes
	case !shell.Known(host):
		if strings.Trim(host, shell.Wildcards) != "" && overlap(shell.Pattern(glob), host) {
			return maybe
		}
		return no
	case anyDepth:
		labels := strings.Split(host, ".")
		return when(len(labels) > strings.Count(glob, ".") &&
			pattern.Glob(rest, strings.Join(labels[len(labels)-strings.Count(glob, "."):], ".")))
	}
	return when(strings.Count(glob, ".") == strings.Count(host, ".") && pattern.Glob(glob, host))
}
