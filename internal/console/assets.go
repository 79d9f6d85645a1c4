package console

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"sync"
)

//go:embed assets
var assets embed.FS

// assetVersion changes with any asset, so that a browser may keep them for ever.
var assetVersion = sync.OnceValue(func() string {
	sum := sha256.New()
	_ = fs.WalkDir(assets, ".", func(path string, _ fs.DirEntry, _ error) error {
		data, _ := assets.ReadFile(path) // a folder has none
		_, err := sum.Write(data)
		return err
	})
	return fmt.Sprintf("%.6x", sum.Sum(nil))
})

func asset(name string) string { return link("assets/" + assetVersion() + "/" + name) }

func serveAsset(w http.ResponseWriter, r *http.Request) {
	// During a rolling update, another version's page may ask this one.
	if r.PathValue("version") == assetVersion() {
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	http.ServeFileFS(w, r, assets, "assets/"+r.PathValue("name"))
}
