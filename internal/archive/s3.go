package archive

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"github.com/reel/reel/internal/bus"
	"github.com/reel/reel/pkg/httpclient"
)

const (
	s3Scheme   = "s3://"
	s3Attempts = 3
	s3Timeout  = 5 * time.Minute
)

var s3Transport = sync.OnceValue(func() *http.Transport { return httpclient.NewTransport(httpclient.Idle) })

// s3 is the Store of buckets. Its three calls need only AWS's signer, where a whole client would slow the start
// of every command. The endpoint and the keys come from the environment alone, so no log can redirect them.
type s3 struct{}

// MakeFolder has nothing to do: a bucket has no folders, and one that is gone refuses every call.
func (s3) MakeFolder(_, _ string) error { return nil }

func (s s3) Write(ctx context.Context, file string, data []byte) error {
	_, err := s.call(ctx, http.MethodPut, file, nil, data)
	return err
}

func (s s3) Read(ctx context.Context, file string, offset, size int) ([]byte, error) {
	data, err := s.call(ctx, http.MethodGet, file, http.Header{"Range": {fmt.Sprintf("bytes=%d-%d", offset, offset+size-1)}}, nil)
	if refusal, ok := errors.AsType[*s3Error](err); ok && refusal.status == http.StatusRequestedRangeNotSatisfiable {
		return nil, nil
	}
	return data, err
}

func (s s3) Remove(ctx context.Context, file string) error {
	if _, err := s.call(ctx, http.MethodDelete, file, nil, nil); !errors.Is(err, ErrMissing) {
		return err
	}
	return nil
}

// s3Error is a server's refusal.
type s3Error struct {
	Code, Message string
	status        int
}

func (e *s3Error) Error() string {
	return strings.TrimSpace(fmt.Sprintf("the S3 server answered %d %.100s %.300s", e.status, e.Code, e.Message))
}

func (e *s3Error) Is(target error) bool { return target == ErrMissing && e.Code == "NoSuchKey" }

// call repeats a request that failed in passing.
func (s3) call(ctx context.Context, method, file string, header http.Header, body []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, s3Timeout)
	defer cancel()
	for attempt := 1; ; attempt++ {
		request, err := signed(ctx, method, file, header, body)
		if err != nil {
			return nil, err
		}
		data, err := exchange(request)
		refusal, refused := errors.AsType[*s3Error](err)
		final := refused && refusal.status < 500 && refusal.status != http.StatusTooManyRequests
		if err == nil || final || attempt == s3Attempts || !bus.Sleep(ctx, time.Duration(attempt)*200*time.Millisecond) {
			return data, err
		}
	}
}

func exchange(request *http.Request) ([]byte, error) {
	response, err := s3Transport().RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode/100 == 2 {
		return data, err
	}
	refusal := &s3Error{status: response.StatusCode}
	_ = xml.Unmarshal(data, refusal) // else the status is all there is to say
	return nil, refusal
}

func signed(ctx context.Context, method, file string, header http.Header, body []byte) (*http.Request, error) {
	keys := aws.Credentials{
		AccessKeyID: os.Getenv("AWS_ACCESS_KEY_ID"), SecretAccessKey: os.Getenv("AWS_SECRET_ACCESS_KEY"), SessionToken: os.Getenv("AWS_SESSION_TOKEN"),
	}
	if !keys.HasKeys() {
		return nil, errors.New("a bucket needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	region := cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"), "us-east-1")
	target, err := address(file, region)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, method, target.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if header != nil {
		request.Header = header.Clone()
	}
	sum := sha256.Sum256(body)
	digest := hex.EncodeToString(sum[:])
	request.Header.Set("X-Amz-Content-Sha256", digest)
	// S3 signs a path that is escaped once, where other services escape it twice.
	signer := v4.NewSigner(func(o *v4.SignerOptions) { o.DisableURIPathEscaping = true })
	return request, signer.SignHTTP(ctx, keys, request, digest, "s3", region, time.Now())
}

// address puts the bucket in the path, unless it is on AWS and its name fits AWS's certificate.
func address(file, region string) (*url.URL, error) {
	path := strings.TrimPrefix(file, s3Scheme)
	endpoint := cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"))
	if bucket, key, _ := strings.Cut(path, "/"); endpoint == "" && !strings.Contains(bucket, ".") {
		endpoint, path = "https://"+bucket+".s3."+region+".amazonaws.com", key
	}
	target, err := httpclient.ParseURL("AWS_ENDPOINT_URL", cmp.Or(endpoint, "https://s3."+region+".amazonaws.com"))
	if err != nil {
		return nil, err
	}
	target = target.JoinPath(path)
	target.RawPath = strings.ReplaceAll(target.EscapedPath(), "=", "%3D") // as the server will have it when it checks the signature
	return target, nil
}
