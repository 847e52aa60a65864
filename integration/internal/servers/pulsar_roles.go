package servers

// TokenOf returns a token for a role. It needs a server that StartPulsar started.
func (p *Pulsar) TokenOf(role string) string { return p.sign(role) }
