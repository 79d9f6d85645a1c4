package heads

import (
	"bytes"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"

	"github.com/reel/reel/internal/jsonl"
)

const privateBlock, publicBlock = "PRIVATE KEY", "PUBLIC KEY"

// NewKeys returns a new Ed25519 pair in PEM, as openssl writes them: PKCS #8 and PKIX.
func NewKeys() (private, public []byte, err error) {
	publicKey, privateKey, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, nil, err
	}
	private, privateErr := x509.MarshalPKCS8PrivateKey(privateKey)
	public, publicErr := x509.MarshalPKIXPublicKey(publicKey)
	return pem.EncodeToMemory(&pem.Block{Type: privateBlock, Bytes: private}),
		pem.EncodeToMemory(&pem.Block{Type: publicBlock, Bytes: public}), errors.Join(privateErr, publicErr)
}

// Fingerprint names a key: the first 16 hex digits of the SHA-256 of its 32 bytes.
func Fingerprint(key ed25519.PublicKey) string { return digest(key)[:16] }

// ParsePrivateKey reads an Ed25519 private key in PEM.
func ParsePrivateKey(text []byte) (ed25519.PrivateKey, error) {
	return parseKey[ed25519.PrivateKey](text, privateBlock, x509.ParsePKCS8PrivateKey)
}

// ParsePublicKey reads an Ed25519 public key in PEM.
func ParsePublicKey(text []byte) (ed25519.PublicKey, error) {
	return parseKey[ed25519.PublicKey](text, publicBlock, x509.ParsePKIXPublicKey)
}

func parseKey[K ~[]byte](text []byte, kind string, parse func([]byte) (any, error)) (K, error) {
	text, err := io.ReadAll(jsonl.Text(bytes.NewReader(text)))
	block, _ := pem.Decode(text)
	switch {
	case err != nil || block == nil:
		return nil, fmt.Errorf("it is not in PEM, which begins with -----BEGIN %s-----", kind)
	case block.Type != kind:
		return nil, fmt.Errorf("it holds a %.40q, where a %q is needed", block.Type, kind)
	}
	parsed, _ := parse(block.Bytes) // the parser's words are about ASN.1
	key, ok := parsed.(K)
	if !ok {
		return nil, errors.New(`it is not an Ed25519 key, as "reel keygen" and "openssl genpkey -algorithm ed25519" make`)
	}
	return key, nil
}
