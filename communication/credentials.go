package communication

import (
	"cmp"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gyre-dataflow/gyre/internal/disk"
)

// The files have the names that Kubernetes gives them in a TLS secret.
const (
	authorityFile   = "ca.crt"
	certificateFile = "tls.crt"
	keyFile         = "tls.key"
	// memberName stands in every member's certificate, so that one serves on any host.
	memberName = "gyre"
)

// LoadCredentials returns the mutual TLS of a [Cluster], from the files ca.crt, tls.crt and tls.key in a
// directory. It accepts only peers whose certificate that authority signed for the DNS name "gyre".
func LoadCredentials(dir string) (*tls.Config, error) {
	authority, err := os.ReadFile(filepath.Join(dir, authorityFile))
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(authority) {
		return nil, fmt.Errorf("%s holds no certificate", filepath.Join(dir, authorityFile))
	}
	own, err := tls.LoadX509KeyPair(filepath.Join(dir, certificateFile), filepath.Join(dir, keyFile))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	return &tls.Config{
		MinVersion: tls.VersionTLS13, SessionTicketsDisabled: true,
		Certificates: []tls.Certificate{own}, ServerName: memberName,
		RootCAs: roots, ClientCAs: roots, ClientAuth: tls.RequireAndVerifyClientCert,
		VerifyConnection: func(s tls.ConnectionState) error { return s.PeerCertificates[0].VerifyHostname(memberName) },
	}, nil
}

// WriteCredentials makes a new authority, and a certificate for all members of a cluster to share, for
// [LoadCredentials]. It keeps no key of the authority, and replaces no file.
func WriteCredentials(dir string, validFor time.Duration) error {
	files, err := newCredentials(validFor)
	if err != nil {
		return err
	}
	for name := range files {
		if _, err := os.Lstat(filepath.Join(dir, name)); !errors.Is(err, fs.ErrNotExist) {
			return cmp.Or(err, fmt.Errorf("%s already holds credentials", dir))
		}
	}
	err = os.MkdirAll(dir, 0o700)
	for name, content := range files {
		if err == nil {
			err = disk.WriteWhole(filepath.Join(dir, name), pem.EncodeToMemory(content), disk.DraftOptions{Perm: 0o600})
		}
	}
	return err
}

func newCredentials(validFor time.Duration) (map[string]*pem.Block, error) {
	const clockSkew = 24 * time.Hour
	from, until := time.Now().Add(-clockSkew), time.Now().Add(validFor)
	authority := &x509.Certificate{
		Subject: pkix.Name{CommonName: "Gyre cluster " + rand.Text()}, NotBefore: from, NotAfter: until,
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	member := &x509.Certificate{
		Subject: pkix.Name{CommonName: memberName}, DNSNames: []string{memberName}, NotBefore: from, NotAfter: until,
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	authorityPublic, authorityKey, err1 := ed25519.GenerateKey(nil)
	memberPublic, memberKey, err2 := ed25519.GenerateKey(nil)
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	}
	authorityDER, err1 := x509.CreateCertificate(rand.Reader, authority, authority, authorityPublic, authorityKey)
	memberDER, err2 := x509.CreateCertificate(rand.Reader, member, authority, memberPublic, authorityKey)
	keyDER, err3 := x509.MarshalPKCS8PrivateKey(memberKey)
	return map[string]*pem.Block{
		authorityFile:   {Type: "CERTIFICATE", Bytes: authorityDER},
		certificateFile: {Type: "CERTIFICATE", Bytes: memberDER},
		keyFile:         {Type: "PRIVATE KEY", Bytes: keyDER},
	}, errors.Join(err1, err2, err3)
}
