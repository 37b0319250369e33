// Package version tells which release a binary is.
package version

import "runtime/debug"

// release is set by the Makefile through the linker.
var release string

// String returns the release, the module's version after `go install`, or "dev".
func String() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
}
