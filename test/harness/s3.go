package harness

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/reel/reel/internal/testenv"
)

// Bucket is an empty bucket on a MinIO server of its own.
type Bucket struct {
	Name string
	// Dir is where the server keeps its objects.
	Dir string
	// Env holds the variables that lead reel to it.
	Env []string
}

// StartS3 starts the server, which .ci/install-s3 installs.
func StartS3(t testing.TB) Bucket {
	t.Helper()
	const user, password = "reel", "password-for-the-tests"
	minio := testenv.Program(t, "minio")
	site := NewSite(t, "MINIO_ROOT_USER="+user, "MINIO_ROOT_PASSWORD="+password, "MINIO_BROWSER=off", "MINIO_UPDATE=off", "MINIO_CI_CD=1")
	bucket := Bucket{Name: "archive", Dir: site.Path("data/archive")}
	must(t, os.MkdirAll(bucket.Dir, 0o700))
	address := FreeAddresses(t, 1)[0]
	server := site.StartCommand(exec.Command(minio, "server", "--address", address, filepath.Dir(bucket.Dir)))
	Eventually(t, "MinIO is ready", func() bool {
		if server.Exited() {
			t.Fatalf("MinIO has ended: %s%s", server.Stdout(), server.Stderr())
		}
		response, err := http.Get("http://" + address + "/minio/health/cluster")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
	bucket.Env = []string{"AWS_ENDPOINT_URL=http://" + address, "AWS_ACCESS_KEY_ID=" + user, "AWS_SECRET_ACCESS_KEY=" + password}
	return bucket
}
