package kafka

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"strings"
	"time"
)

// Config says how to reach a cluster. Only Brokers is required.
type Config struct {
	// Brokers holds bootstrap addresses, as host:port.
	Brokers []string
	// TLS is nil for plaintext.
	TLS  *TLS
	SASL SASL
	// Principal is whom the brokers take us for, if not what the sign-in suggests.
	Principal string
	// ClientID defaults to "topicsync".
	ClientID string
	// Timeout bounds each request. It defaults to 30 seconds.
	Timeout time.Duration
	// ReassignThrottle limits, in bytes a second, what each broker copies
	// for a change of replication factor. It defaults to 50 MiB.
	ReassignThrottle int64
	// Roll is empty unless topicsync may restart brokers.
	Roll Roll
	// Passwords returns the one that a SCRAM user is to have. Without it, nothing is asked about them.
	Passwords func(user string) (string, error)
	Log       *slog.Logger
}

// Roll lets settings that need a restart be changed, one broker at a time.
type Roll struct {
	// Command is a program and its arguments. Given a broker and settings as JSON
	// on stdin, it stores the settings and restarts that broker.
	Command []string
	// Keys lists the settings that it may be given.
	Keys []string
	// Timeout bounds one broker's turn, until it is in sync again. It defaults to 10 minutes.
	Timeout time.Duration
}

// completed checks the configuration, and fills in its defaults.
func (c Config) completed() (_ Config, err error) {
	switch {
	case len(c.Brokers) == 0:
		return c, errors.New("no brokers are given. List at least one, as host:port")
	case c.Timeout < 0:
		return c, errors.New("the timeout is negative. Give a duration such as 30s")
	case c.ReassignThrottle < 0:
		return c, errors.New("the reassignment throttle is negative. Give bytes a second, such as 50Mi")
	}
	c.ClientID = cmp.Or(c.ClientID, "topicsync")
	c.Timeout = cmp.Or(c.Timeout, 30*time.Second)
	c.ReassignThrottle = cmp.Or(c.ReassignThrottle, 50<<20)
	c.Roll.Timeout = cmp.Or(c.Roll.Timeout, 10*time.Minute)
	c.Log = cmp.Or(c.Log, slog.New(slog.DiscardHandler))
	c.Brokers, err = parseAddresses(c.Brokers)
	return c, err
}

// parseAddresses returns host:port for each address, with Kafka's usual port where there is none.
func parseAddresses(written []string) ([]string, error) {
	addresses := make([]string, len(written))
	for i, address := range written {
		address = strings.TrimSpace(address)
		if strings.Contains(address, "@") {
			return nil, fmt.Errorf("broker address %d holds a user or password. Write only host:port", i+1)
		}
		if !strings.Contains(address, ":") {
			address += ":9092"
		}
		host, port, err := net.SplitHostPort(address)
		number, portErr := strconv.ParseUint(port, 10, 16)
		if err != nil || portErr != nil || number == 0 || host == "" || strings.ContainsAny(host, "/, ") {
			return nil, fmt.Errorf("%q is not a broker's address. Write one host:port, such as kafka-1:9092", written[i])
		}
		addresses[i] = address
	}
	return addresses, nil
}
