// Package hosts handles the addresses of a cluster's processes, and the limit on their workers.
package hosts

import (
	"net"
	"net/netip"
	"strings"
)

// IsLoopback reports whether a host, without a port, is localhost or a loopback address. It looks no name up.
func IsLoopback(host string) bool {
	ip, _ := netip.ParseAddr(host)
	return ip.IsLoopback() || strings.EqualFold(host, "localhost")
}

// MostOnOne returns the most addresses that any one host has.
func MostOnOne(addresses []string) (most int) {
	counts := map[string]int{}
	for _, address := range addresses {
		host, _, _ := net.SplitHostPort(address) // Connecting reports a bad address.
		if IsLoopback(host) {
			host = "localhost"
		}
		counts[host]++
		most = max(most, counts[host])
	}
	return most
}
