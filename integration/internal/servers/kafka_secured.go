package servers

// secure gives one broker's properties an authorizer and a SASL listener.
func (k *Kafka) secure(properties map[string]string) error {
	address, err := FreeAddress()
	if err != nil {
		return err
	}
	k.SASLAddresses = append(k.SASLAddresses, address)
	properties["listeners"] += ",SASL://" + address
	properties["listener.security.protocol.map"] = "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL:SASL_PLAINTEXT"
	properties["authorizer.class.name"] = "org.apache.kafka.metadata.authorizer.StandardAuthorizer"
	properties["super.users"] = "User:ANONYMOUS"

	const listener, scram = "listener.name.sasl.", "org.apache.kafka.common.security.scram.ScramLoginModule required;"
	properties[listener+"sasl.enabled.mechanisms"] = "SCRAM-SHA-256,SCRAM-SHA-512"
	properties[listener+"scram-sha-256.sasl.jaas.config"] = scram
	properties[listener+"scram-sha-512.sasl.jaas.config"] = scram
	return nil
}
