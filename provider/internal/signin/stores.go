package signin

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"github.com/youmark/pkcs8"
	"software.sslmate.com/src/go-pkcs12"
)

const (
	certificateBlock = "CERTIFICATE"
	keyBlock         = "PRIVATE KEY"
)

// pemBlock is laxer than encoding/pem, since a properties file holds PEM with no line breaks.
var pemBlock = regexp.MustCompile(`-----BEGIN ([A-Z ]+)-----([A-Za-z0-9+/=\s]+)-----END`)

// A store's content tells its format, whatever its name or declared type, as in Java.
func isJKS(content []byte) bool { return bytes.HasPrefix(content, []byte{0xfe, 0xed, 0xfe, 0xed}) }
func isPKCS12(content []byte) bool {
	return len(content) > 1 && content[0] == 0x30 && content[1] >= 0x80
}

func readPEM(content []byte) (blocks []*pem.Block) {
	for _, found := range pemBlock.FindAllSubmatch(content, -1) {
		if der, err := base64.StdEncoding.DecodeString(string(bytes.Join(bytes.Fields(found[2]), nil))); err == nil {
			blocks = append(blocks, &pem.Block{Type: string(found[1]), Bytes: der})
		}
	}
	return blocks
}

func readAuthorities(content []byte, password string) (authorities []*x509.Certificate, err error) {
	var blocks []*pem.Block
	switch {
	case isJKS(content):
		blocks, err = trustedInJKS(content, password)
	case isPKCS12(content):
		if single, err := x509.ParseCertificate(content); err == nil {
			return []*x509.Certificate{single}, nil
		}
		return trustedInPKCS12(content, password)
	default:
		blocks = readPEM(content)
	}
	for _, block := range blocks {
		if authority, err := x509.ParseCertificate(block.Bytes); err == nil {
			authorities = append(authorities, authority)
		}
	}
	if err == nil && len(authorities) == 0 {
		err = errors.New("it holds no PEM certificate, and is no PKCS12 or JKS trust store")
	}
	return authorities, err
}

func trustedInPKCS12(content []byte, password string) ([]*x509.Certificate, error) {
	authorities, err := pkcs12.DecodeTrustStore(content, password)
	if err == nil {
		return authorities, nil
	}
	// One store often serves as both the key store and the trust store.
	if _, own, chain, err := pkcs12.DecodeChain(content, password); err == nil {
		return append(chain, own), nil
	}
	return nil, unopened(err)
}

func unopened(err error) error {
	return fmt.Errorf("the store does not open (%w). Check its password", err)
}

func openJKS(content []byte, password string) (keystore.KeyStore, error) {
	store := keystore.New(keystore.WithOrderedAliases(), keystore.WithCaseExactAliases())
	if err := store.Load(bytes.NewReader(content), []byte(password)); err != nil {
		return store, unopened(err)
	}
	return store, nil
}

func trustedInJKS(content []byte, password string) (blocks []*pem.Block, err error) {
	store, err := openJKS(content, password)
	if err != nil {
		return nil, err
	}
	for _, alias := range store.Aliases() {
		if entry, err := store.GetTrustedCertificateEntry(alias); err == nil {
			blocks = append(blocks, &pem.Block{Type: certificateBlock, Bytes: entry.Certificate.Content})
		}
	}
	return blocks, nil
}

// readIdentity brings every format to PEM, so that crypto/tls checks that key and certificate match.
func readIdentity(m material) (identity tls.Certificate, err error) {
	var blocks []*pem.Block
	switch {
	case isJKS(m.key):
		blocks, err = identityInJKS(m.key, string(m.storePassword), cmp.Or(string(m.keyPassword), string(m.storePassword)))
	case isPKCS12(m.key):
		blocks, err = identityInPKCS12(m.key, string(m.storePassword))
	default:
		blocks, err = decrypted(readPEM(slices.Concat(m.cert, m.key)), m.keyPassword)
	}
	if err != nil {
		return identity, err
	}
	var text []byte
	for _, block := range blocks {
		text = append(text, pem.EncodeToMemory(block)...)
	}
	return tls.X509KeyPair(text, text)
}

func decrypted(blocks []*pem.Block, password []byte) ([]*pem.Block, error) {
	for i, block := range blocks {
		if block.Type != "ENCRYPTED "+keyBlock {
			continue
		}
		key, err := pkcs8.ParsePKCS8PrivateKey(block.Bytes, password)
		if err != nil {
			return nil, errors.New("the key is encrypted, and does not open. Check its password, or decrypt it with openssl pkey")
		}
		if blocks[i], err = blockOf(key); err != nil {
			return nil, err
		}
	}
	return blocks, nil
}

func blockOf(key any) (*pem.Block, error) {
	der, err := x509.MarshalPKCS8PrivateKey(key)
	return &pem.Block{Type: keyBlock, Bytes: der}, err
}

func identityInPKCS12(content []byte, password string) ([]*pem.Block, error) {
	key, own, chain, err := pkcs12.DecodeChain(content, password)
	if err != nil {
		return nil, unopened(err)
	}
	block, err := blockOf(key)
	blocks := []*pem.Block{block}
	for _, certificate := range append([]*x509.Certificate{own}, chain...) {
		blocks = append(blocks, &pem.Block{Type: certificateBlock, Bytes: certificate.Raw})
	}
	return blocks, err
}

func identityInJKS(content []byte, storePassword, keyPassword string) ([]*pem.Block, error) {
	store, err := openJKS(content, storePassword)
	if err != nil {
		return nil, err
	}
	aliases := slices.DeleteFunc(store.Aliases(), func(alias string) bool { return !store.IsPrivateKeyEntry(alias) })
	if len(aliases) != 1 {
		return nil, fmt.Errorf("the store holds %d keys. Give one that holds only topicsync's", len(aliases))
	}
	entry, err := store.GetPrivateKeyEntry(aliases[0], []byte(keyPassword))
	if err != nil {
		return nil, errors.New("the store's key does not open. Check the key's password")
	}
	blocks := []*pem.Block{{Type: keyBlock, Bytes: entry.PrivateKey}}
	for _, certificate := range entry.CertificateChain {
		blocks = append(blocks, &pem.Block{Type: certificateBlock, Bytes: certificate.Content})
	}
	return blocks, nil
}
