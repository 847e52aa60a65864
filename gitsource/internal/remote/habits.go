package remote

// A server's habits save a request over HTTP, which keeps no state between them.
const (
	// speaksV2 says that a fetch can start with its first command.
	speaksV2 = 1 << iota
	// crowded says that a push is told of many refs.
	crowded
)

// Habits returns what has been learned of the server, for a later process to Recall.
func (r *Remote) Habits() uint32 { return r.habits.Load() }

// Recall takes what Habits returned.
func (r *Remote) Recall(habits uint32) {
	if _, isHTTP := r.dialer.(*httpDialer); isHTTP {
		r.habits.Store(habits)
	}
}

func (r *Remote) has(habits uint32) bool { return r.Habits()&habits == habits }

func (r *Remote) note(habit uint32, holds bool) {
	if holds {
		r.habits.Or(habit)
	} else {
		r.habits.And(^habit)
	}
}

// atHome says that the server answered over HTTP, with no redirect. Only the advertisement can follow one.
func (s *Session) atHome() bool {
	conn, isHTTP := s.conn.(*httpConnection)
	return isHTTP && conn.target == conn.dialer.at(s.service)
}

// resume takes the place of connect for a server whose capabilities are known.
func (s *Session) resume(capabilities ...string) error {
	conn, err := s.remote.dialer.(*httpDialer).prepare(s.watch.ctx, s.service)
	if err != nil {
		return err
	}
	s.conn, s.offered = conn, capabilities
	s.forgetRefs()
	return nil
}
