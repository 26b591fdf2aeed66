package hosts

import (
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
)

// ReadFile returns the host:port of each line. It skips empty lines, and all from a # on.
func ReadFile(path string) (hosts []string, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	lines := strings.NewReplacer("\uFEFF", "", "\r\n", "\n", "\r", "\n").Replace(string(text))
	for i, line := range strings.Split(lines, "\n") {
		line, _, _ = strings.Cut(line, "#")
		switch line = strings.TrimSpace(line); {
		case line == "":
		case !isAddress(line):
			return nil, fmt.Errorf("%s:%d: %.60q is not host:port, such as 10.0.0.7:2101", path, i+1, line)
		case slices.Contains(hosts, line):
			return nil, fmt.Errorf("%s:%d: %s is listed twice; each process needs its own port", path, i+1, line)
		default:
			hosts = append(hosts, line)
		}
	}
	if len(hosts) == 0 {
		return nil, fmt.Errorf("%s lists no host", path)
	}
	return hosts, nil
}

func isAddress(text string) bool {
	host, port, err := net.SplitHostPort(text)
	n, _ := strconv.ParseUint(port, 10, 32)
	return err == nil && host != "" && !strings.ContainsAny(host, " \t,\x00") && n >= 1 && n <= 65535
}
