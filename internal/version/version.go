// Package version says which build of reel this is.
package version

import (
	"runtime/debug"
	"sync"
)

const module = "github.com/reel/reel"

// String returns the module's version as the Go toolchain recorded it, also in a binary of one's own.
var String = sync.OnceValue(func() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(info.Deps, &info.Main) {
			if m.Path == module && m.Version != "" {
				return m.Version
			}
		}
	}
	return "(devel)"
})
