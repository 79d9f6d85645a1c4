package retention_test

import (
	"os"
	"path/filepath"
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

func TestAnOriginalKeepsItsArchivesWhereverItIs(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	site.Run("run", "--session", "a", marker).Expect(0)
	must(t, os.Symlink(site.Path(".reel"), site.Path("link")))
	site.Run("archive", "--data", "link", "a", "--to", "cold").Expect(0)
	must(t, os.Remove(site.Path("link")))
	duplicate := func(from, to string) { must(t, os.CopyFS(site.Path(to), os.DirFS(site.Path(from)))) }

	duplicate(".reel", "early")
	site.Run("erase", "--data", "early", "a", "--yes").Expect(2)
	must(t, os.Rename(site.Path(".reel"), site.Path("moved")))
	resumeAndArchive(site, "early")

	site.Run("verify", "--data", "moved", "a").Expect(0)
	duplicate("moved", "late")
	site.Run("erase", "--data", "late", "a", "--yes").Expect(2)
	resumeAndArchive(site, "late")
	site.Run("verify", "--data", "moved", "a").Expect(0)
}

func TestAMovedDataDirectoryErasesAllItsArchives(t *testing.T) {
	site := copied(t)
	must(t, os.Rename(site.Path(".reel"), site.Path("moved")))
	site.Run("run", "--session", "b", "another log, in the first one's place").Expect(0)
	resumeAndArchive(site, "moved")
	resumeAndArchive(site, "moved")
	wantArchives(t, site, 2)
	site.Run("erase", "--data", "moved", "a", "--yes").Expect(0)
	wantArchives(t, site, 0)
}

func TestACopyMadeOfHardLinksIsRefused(t *testing.T) {
	site := copied(t)
	for _, path := range files(t, site.Path(".reel")) {
		link := site.Path("linked") + strings.TrimPrefix(path, site.Path(".reel"))
		must(t, os.MkdirAll(filepath.Dir(link), 0o700))
		must(t, os.Link(path, link))
	}
	if run := site.Run("run", "--data", "linked", "--session", "a", "hello"); run.Code == 0 || !strings.Contains(run.Stderr, "hard links") {
		t.Errorf("it exited with %d, and said %s", run.Code, run.Stderr)
	}
	site.Run("verify", "a").Expect(0)
}
