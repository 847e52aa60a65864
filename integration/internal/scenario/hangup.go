package scenario

// Hangup sends SIGHUP.
func (c *Controller) Hangup() {
	c.s.t.Helper()
	c.expectRunning()
	c.s.Must(c.process.Hangup())
}
