package session

import (
	"slices"
	"strings"
)

// This file has the hosts whose names alone say too little to vouch for an upload.

// fileEndings are top-level domains, and also how the names of files commonly end.
var fileEndings = strings.Fields("ac am cc cr gs in java la md mk ml mm mo mov pl pm properties ps pub py rs sc sh " +
	"so st sv tf zip")

// isFileName reports whether a word, such as README.md or deploy.sh, is more likely a
// file than the host of that name, which anybody may have registered.
func isFileName(word string) bool {
	dot := strings.LastIndexByte(word, '.')
	isBare := !strings.ContainsAny(word, "/:@") && !strings.HasPrefix(fold(word), "www.")
	return dot > 0 && isBare && slices.Contains(fileEndings, fold(word[dot+1:]))
}

// sharedHosts are those on which anybody can get a path, and read what is sent to it.
var sharedHosts = strings.Fields(`
	github.com api.github.com gist.github.com uploads.github.com gitlab.com bitbucket.org codeberg.org git.sr.ht
	gitee.com dev.azure.com huggingface.co ghcr.io docker.io quay.io
	s3.amazonaws.com storage.googleapis.com docs.google.com drive.google.com script.google.com dropbox.com
	slack.com hooks.slack.com discord.com api.telegram.org hooks.zapier.com ntfy.sh webhook.site`)

// isShared reports whether it is the path on a host that tells who gets the data.
func isShared(host string) bool { return slices.Contains(sharedHosts, host) }
