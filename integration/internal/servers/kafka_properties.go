package servers

import "os"

// SetProperty changes the broker's file, for its next start.
func (b *Broker) SetProperty(key, value string) error {
	text, err := os.ReadFile(b.propertiesFile())
	if err != nil {
		return err
	}
	return writeFile(b.propertiesFile(), string(text)+key+"="+value+"\n") // the last line for a key wins
}
