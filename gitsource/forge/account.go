package forge

import (
	"slices"
	"strings"
	"sync"
)

// An accountMemo remembers the ID of the account that the present token belongs to.
type accountMemo struct {
	signer *signer

	mu      sync.Mutex
	byToken map[string]int64
}

func (m *accountMemo) get(ask func() (int64, error)) (int64, error) {
	token, err := m.signer.token()
	if err != nil {
		return 0, err
	}
	m.mu.Lock()
	id, known := m.byToken[token]
	m.mu.Unlock()
	if known {
		return id, nil
	}
	if id, err = ask(); err == nil {
		m.set(id)
	}
	return id, err
}

func (m *accountMemo) set(id int64) {
	if token, err := m.signer.token(); err == nil {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.byToken = map[string]int64{token: id}
	}
}

func isListed(login string, accounts []string) bool {
	return slices.ContainsFunc(accounts, func(name string) bool { return strings.EqualFold(strings.TrimPrefix(name, "@"), login) })
}
