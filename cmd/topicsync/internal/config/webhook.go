package config

// Webhook lets the forge ask for a pass.
type Webhook struct {
	Secret     string `yaml:"secret" is:"secret" doc:"The secret that the forge's webhook is given. Without one, /webhook refuses everything."`
	SecretFile string `yaml:"secretFile" is:"file" doc:"File that holds the secret."`
}

func (r *reader) resolveWebhook(c *Config) {
	r.atMostOne("webhook.secret", "webhook.secretFile")
	if c.Listen == ListenOff {
		r.warnUnused("while listen is off", "webhook.secret", "webhook.secretFile")
	}
}

// WebhookSecret is what deliveries are checked against.
func (c *Config) WebhookSecret() Secret {
	return c.secret("webhook.secretFile", c.Webhook.Secret, c.Webhook.SecretFile)
}
