package agents

import "strings"

// longestServer returns the MCP server with which the name of a tool starts, before a separator,
// or "". It takes the longest of those that the files list under a key.
func longestServer(tool, separator, key string, files ...string) (server string) {
	for _, file := range files {
		servers := readObject(file).Get(key)
		if !servers.IsObject() {
			continue
		}
		for _, named := range servers.Items {
			if len(named.Key) > len(server) && strings.HasPrefix(tool, named.Key+separator) {
				server = named.Key
			}
		}
	}
	return server
}
