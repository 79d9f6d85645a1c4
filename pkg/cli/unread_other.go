//go:build !linux

package cli

import "os"

func hasUnread(*os.File) bool { return false }
