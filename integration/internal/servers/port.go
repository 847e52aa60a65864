package servers

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"sync"
)

// Ports come from below the range that the system gives to outgoing
// connections, so that none is taken while its server restarts.
const firstPort, portCount = 20000, 12000

var handedOut sync.Map

// FreeAddress returns a loopback host:port that nothing listens on, and never
// the same one twice.
func FreeAddress() (string, error) {
	for range 100 {
		address := fmt.Sprintf("127.0.0.1:%d", firstPort+rand.IntN(portCount))
		if _, taken := handedOut.LoadOrStore(address, true); taken {
			continue
		}
		if listener, err := net.Listen("tcp", address); err == nil {
			return address, listener.Close()
		}
	}
	return "", errors.New("found no free port on 127.0.0.1")
}
