package userfile

import (
	"fmt"
	"net"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/gyre-dataflow/gyre/internal/lazyregexp"
)

// TopicScheme starts the address of a Kafka topic.
const TopicScheme = "kafka://"

var topicName = lazyregexp.New(`^[\w.-]{1,249}$`)

// IsTopic reports whether a path is a topic's address.
func IsTopic(path string) bool { return strings.HasPrefix(path, TopicScheme) }

// Topic is kafka://host:port/name. Several brokers may be named, with commas between.
type Topic struct {
	Client []kgo.Opt
	Name   string
}

// ParseTopic reads an address.
func ParseTopic(address string) (Topic, error) {
	hosts, name, _ := strings.Cut(strings.TrimPrefix(address, TopicScheme), "/")
	brokers, sound := strings.Split(hosts, ","), topicName.MatchString(name)
	for _, broker := range brokers {
		host, port, err := net.SplitHostPort(broker)
		_, portErr := strconv.ParseUint(port, 10, 16)
		sound = sound && err == nil && portErr == nil && host != ""
	}
	if !sound {
		return Topic{}, fmt.Errorf("%s is not of the form kafka://host:port/topic", address)
	}
	return Topic{[]kgo.Opt{kgo.SeedBrokers(brokers...)}, name}, nil
}
