// Package browsertest uses the operator's page in Chromium, as a person would. It is
// a module of its own, so that importers of the library do not depend on chromedp.
package browsertest
