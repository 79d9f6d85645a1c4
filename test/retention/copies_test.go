package retention_test

import (
	"os"
	"strings"
	"testing"

	"github.com/reel/reel/test/harness"
)

// copied returns a site whose data directory has an archived session, and a copy of that directory named "copy".
func copied(t *testing.T) *harness.Site {
	t.Parallel()
	site := newSite(t)
	site.Run("run", "--session", "a", marker).Expect(0)
	site.Run("archive", "a", "--to", "cold", "--overwrite").Expect(0)
	must(t, os.CopyFS(site.Path("copy"), os.DirFS(site.Path(".reel"))))
	return site
}

func resumeAndArchive(site *harness.Site, data string) {
	site.Run("run", "--data", data, "--session", "a", "hello").Expect(0)
	site.Run("archive", "--data", data, "a", "--to", "cold", "--overwrite").Expect(0)
}

func wantArchives(t *testing.T, site *harness.Site, want int) {
	t.Helper()
	if found := files(t, site.Path("cold")); len(found) != want {
		t.Fatalf("the archives are %v, want %d", found, want)
	}
}

func TestACopyOfADataDirectoryLeavesTheOriginalItsArchives(t *testing.T) {
	site := copied(t)
	for range 3 {
		if said := site.Run("erase", "--data", "copy", "a", "--yes").Expect(2).Stderr; !strings.Contains(said, "erase it there first") {
			t.Errorf("erasing in the copy said %s", said)
		}
		resumeAndArchive(site, "copy")
		wantArchives(t, site, 2)
	}
	site.Run("verify", "a").Expect(0)

	site.Run("erase", "a", "--yes").Expect(0)
	site.Run("verify", "--data", "copy", "a").Expect(0)
	site.Run("erase", "--data", "copy", "a", "--yes").Expect(0)
	wantArchives(t, site, 0)
}

func TestACopyErasesWhatARemovedOriginalLeft(t *testing.T) {
	site := copied(t)
	resumeAndArchive(site, "copy")
	resumeAndArchive(site, "copy")
	must(t, os.RemoveAll(site.Path(".reel")))
	site.Run("erase", "--data", "copy", "a", "--yes").Expect(0)
	if found := holders(t, site.Dir, marker); found != nil {
		t.Errorf("the marker is in %v", found)
	}
}

func TestAMovedDataDirectoryIsNoCopy(t *testing.T) {
	site := copied(t)
	must(t, os.Rename(site.Path(".reel"), site.Path("moved")))
	site.Run("run", "--session", "b", "another log, in the first one's place").Expect(0)
	site.Run("archive", "b", "--to", "elsewhere").Expect(0)
	resumeAndArchive(site, "moved")
	wantArchives(t, site, 1)

	must(t, os.Symlink(site.Path("moved"), site.Path("link")))
	site.Run("erase", "--data", "link", "a", "--yes").Expect(0)
	wantArchives(t, site, 0)
}
