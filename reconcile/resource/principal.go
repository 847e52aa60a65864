package resource

import (
	"errors"
	"fmt"
	"math"
	"net/netip"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The two sections of a Principal's fields.
const (
	ACLPrefix   = "acls."
	QuotaPrefix = "quotas."
)

const connectionRate = QuotaPrefix + "connection_creation_rate"

// Kafka holds a quota as a double, which is exact up to here.
var exactInDouble = &Range{1, 1 << 53}

// Principal is all of one identity's ACLs and quotas on a Kafka-protocol broker.
var Principal = describe(Kind{
	Name:   "Principal",
	Doc:    "The ACLs and quotas of one Kafka identity, such as User:billing, or the quotas of ClientId:web, User:<default> or Ip:10.0.0.1.",
	Broker: Kafka,
	Fields: []*Field{
		{Name: QuotaPrefix + "producer_byte_rate", Type: Size, Range: exactInDouble, Doc: "Bytes a second that it may produce to each broker."},
		{Name: QuotaPrefix + "consumer_byte_rate", Type: Size, Range: exactInDouble, Doc: "Bytes a second that it may fetch from each broker."},
		{Name: QuotaPrefix + "request_percentage", Type: Decimal, Range: &Range{0, math.MaxInt32}, Doc: "Share of one thread's time that it may use on each broker, in percent."},
		{Name: QuotaPrefix + "controller_mutation_rate", Type: Decimal, Range: &Range{0, 1 << 53}, Doc: "Partitions a second that it may create or delete."},
		{Name: connectionRate, Type: Integer, Range: int32From(1), Doc: "Connections a second that an address may open to each broker. Only for Ip: names."},
	},
	Other:     aclField,
	Notional:  true,
	CheckName: checkPrincipalName,
})

// The prefixes of the names that quotas apply to.
const (
	UserType     = "User:"
	ClientIDType = "ClientId:"
	IPType       = "Ip:"
	// DefaultEntity follows one of them to mean all that have no quota of their own.
	DefaultEntity = "<default>"
)

// Entity is whom a quota applies to: a user, a client ID, both together, or an address.
// A part that it lacks is empty.
type Entity struct{ User, ClientID, IP string }

// EntityOf reads a Principal's name. It is the zero Entity if the name can have no quotas.
func EntityOf(name string) Entity {
	if user, ok := strings.CutPrefix(name, UserType); ok {
		user, clientID, _ := strings.Cut(user, "/"+ClientIDType)
		return Entity{User: user, ClientID: clientID}
	}
	if clientID, ok := strings.CutPrefix(name, ClientIDType); ok {
		return Entity{ClientID: clientID}
	}
	if ip, ok := strings.CutPrefix(name, IPType); ok {
		return Entity{IP: ip}
	}
	return Entity{}
}

// Name returns the name of the Principal that holds the entity's quotas.
func (e Entity) Name() string {
	switch {
	case e.IP != "":
		return IPType + e.IP
	case e.User == "":
		return ClientIDType + e.ClientID
	case e.ClientID == "":
		return UserType + e.User
	}
	return UserType + e.User + "/" + ClientIDType + e.ClientID
}

// TakesACLs reports whether a Principal's name is one that a client can sign in as.
func TakesACLs(name string) bool {
	e := EntityOf(name)
	return e.ClientID == "" && e.IP == "" && e.User != DefaultEntity
}

func checkPrincipalName(name string) error {
	kind, rest, typed := strings.Cut(name, ":")
	switch e := EntityOf(name); {
	case !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		return fmt.Errorf("%q has a control character. Remove it", name)
	case !typed || kind == "":
		return fmt.Errorf("%q has no type. Write one such as User:%s", name, strings.TrimPrefix(name, ":"))
	case kind != strings.TrimSpace(kind) || rest != strings.TrimSpace(rest):
		return fmt.Errorf("%q has a space beside its colon or at one end, which Kafka would take as part of the name. Remove it", name)
	case rest == "" || e != Entity{} && e.Name() != name:
		return fmt.Errorf("%q lacks a name. Write one such as User:billing, ClientId:web or User:billing/ClientId:web", name)
	case e.IP != "" && e.IP != DefaultEntity:
		if _, err := netip.ParseAddr(e.IP); err != nil {
			return fmt.Errorf("%q is not an IP address. Write one such as Ip:10.0.0.1, or Ip:%s", e.IP, DefaultEntity)
		}
	}
	for _, known := range []string{UserType, ClientIDType, IPType} {
		if kind+":" != known && foldWord(kind+":") == foldWord(known) {
			return fmt.Errorf("%q would apply to nobody, since its type must be spelt exactly. Write %s%s", name, known, rest)
		}
	}
	return nil
}

// CheckPrincipalField says why a Principal of that name cannot have a value, or returns nil.
func CheckPrincipalField(name, field, value string) error {
	switch e := EntityOf(name); {
	case strings.HasPrefix(field, ACLPrefix) && !TakesACLs(name):
		return fmt.Errorf("%s can have only quotas. Give ACLs to a user, or to User:* for everyone", name)
	case !strings.HasPrefix(field, QuotaPrefix):
	case e == Entity{}:
		return fmt.Errorf("%s can have only ACLs. Give quotas to a User:, ClientId: or Ip: name", name)
	case (e.IP != "") != (field == connectionRate):
		return errors.New("connection_creation_rate is the only quota of an Ip: name, and no other name has it. Move the quota")
	case value == "0":
		return errors.New("a quota must be above 0. For no limit, remove it")
	}
	return nil
}

// foldWord makes describeConfigs, DESCRIBE_CONFIGS and describe-configs alike.
func foldWord(word string) string {
	return strings.ToLower(wordSeparators.Replace(strings.TrimSpace(word)))
}

var wordSeparators = strings.NewReplacer("_", "", "-", "")
