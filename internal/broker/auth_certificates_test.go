package broker_test

import (
	"crypto/tls"
	"crypto/x509"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"

	"github.com/reel/reel/internal/testenv"
	"github.com/reel/reel/test/harness"
)

func TestMutualTLS(t *testing.T) {
	dir := t.TempDir()
	cert, key := filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem")
	output, err := exec.Command(testenv.Program(t, "openssl"), "req", "-x509", "-newkey", "rsa:2048", "-nodes",
		"-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1", "-out", cert, "-keyout", key).CombinedOutput()
	pair, loadErr := tls.LoadX509KeyPair(cert, key)
	if err != nil || loadErr != nil {
		t.Fatalf("%v, %v\n%s", err, loadErr, output)
	}
	clients := x509.NewCertPool()
	clients.AddCert(pair.Leaf)
	url := harness.StartNATS(t, func(o *server.Options) {
		o.TLSConfig = &tls.Config{Certificates: []tls.Certificate{pair}, ClientCAs: clients, ClientAuth: tls.RequireAndVerifyClientCert}
	}).ClientURL()

	if err := logIn(t, url, variables{"REEL_NATS_CA": cert, "REEL_NATS_CERT": cert, "REEL_NATS_KEY": key}); err != nil {
		t.Error(err)
	}
	for want, env := range map[string]variables{"REEL_NATS_CA": {}, "REEL_NATS_CERT": {"REEL_NATS_CA": cert}} {
		if err := logIn(t, url, env); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error that names %s", err, want)
		}
	}
}

func TestCredsFile(t *testing.T) {
	operator, _ := nkeys.CreateOperator()
	account, _ := nkeys.CreateAccount()
	operatorID, _ := operator.PublicKey()
	accountID, _ := account.PublicKey()
	path, seed, userID := seedFile(t)
	accountJWT, _ := jwt.NewAccountClaims(accountID).Encode(operator)
	userJWT, _ := jwt.NewUserClaims(userID).Encode(account)
	creds, _ := jwt.FormatUserConfig(userJWT, []byte(seed))
	accounts := &server.MemAccResolver{}
	if os.WriteFile(path, creds, 0o600) != nil || accounts.Store(accountID, accountJWT) != nil {
		t.Fatal("cannot store the credentials")
	}
	url := harness.StartNATS(t, func(o *server.Options) {
		o.JetStream, o.TrustedKeys, o.AccountResolver = false, []string{operatorID}, accounts
	}).ClientURL()

	if err := logIn(t, url, variables{"REEL_NATS_CREDS": path}); err != nil {
		t.Error(err)
	}
	if logIn(t, url, variables{}) == nil {
		t.Error("the server took a client with no credentials")
	}
}
