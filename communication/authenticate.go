package communication

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
)

// Without TLS, the two ends of a connection prove to each other that they know a secret, and never send it:
//
//  1. The dialler sends a challenge, which is challengeMagic and a fresh nonce.
//  2. The listener sends a challenge of its own.
//  3. Each sends an HMAC of its role, both nonces and both addresses, and checks the other's.
//
// The nonces keep a proof from being replayed, and the role keeps it from being reflected. The addresses
// keep whoever has taken a member's port from relaying the exchange to another member, and then speaking
// in the dialler's name. What follows needs no protection, because only the kernel sees loopback traffic.
const (
	challengeMagic = "GYRE\r\n\x1aA"
	nonceSize      = 32
)

// errWrongSecret is why an end refuses the other's proof.
var errWrongSecret = errors.New("it has another secret, or the connection is forwarded")

// authenticate returns nil if the other end of conn has the secret too.
func (s *secret) authenticate(conn net.Conn, dialling bool) error {
	ours := make([]byte, nonceSize)
	_, _ = rand.Read(ours) // It never fails.
	theirs, err := exchangeChallenges(conn, ours, dialling)
	if err != nil {
		return err
	}
	here, there := party{conn.LocalAddr(), ours}, party{conn.RemoteAddr(), theirs}
	if _, err := conn.Write(s.proof(dialling, here, there)); err != nil {
		return err
	}
	proof := make([]byte, sha256.Size)
	if _, err := io.ReadFull(conn, proof); err != nil {
		return fmt.Errorf("no proof of the secret: %w", err)
	}
	if !hmac.Equal(proof, s.proof(!dialling, there, here)) {
		return fmt.Errorf("%w; this process has %s, and --tls connects different users or machines", errWrongSecret, s.origin)
	}
	return nil
}

// exchangeChallenges sends one nonce and returns the other. A listener says nothing to a stranger.
func exchangeChallenges(conn net.Conn, ours []byte, dialling bool) (theirs []byte, err error) {
	challenge := slices.Concat([]byte(challengeMagic), ours)
	if dialling {
		if _, err := conn.Write(challenge); err != nil {
			return nil, err
		}
	}
	if err := readMagic(conn, challengeMagic); err != nil {
		return nil, err
	}
	theirs = make([]byte, nonceSize)
	if _, err := io.ReadFull(conn, theirs); err != nil {
		return nil, fmt.Errorf("no challenge: %w", err)
	}
	if !dialling {
		_, err = conn.Write(challenge)
	}
	return theirs, err
}

// A party is one end of a connection that is being authenticated.
type party struct {
	address net.Addr
	nonce   []byte
}

// proof returns what the prover sends to the verifier.
func (s *secret) proof(proverDialled bool, prover, verifier party) []byte {
	mac := hmac.New(sha256.New, []byte(s.key))
	_, _ = fmt.Fprintf(mac, "%t %s %x %s %x", proverDialled, prover.address, prover.nonce, verifier.address, verifier.nonce) // A hash never fails.
	return mac.Sum(nil)
}
