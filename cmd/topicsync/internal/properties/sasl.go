package properties

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"topicsync/provider/kafka"
)

// handlers lists the Java classes whose work topicsync does itself.
var handlers = []string{"", "OAuthBearerLoginCallbackHandler", "IAMClientCallbackHandler", "ClientCredentialsJwtRetriever", "DefaultJwtRetriever"}

func (f *file) sasl() kafka.SASL {
	s := kafka.SASL{Mechanism: cmp.Or(strings.ToLower(f.get("sasl.mechanism")), kafka.GSSAPI)}
	if login := f.get(jaasKey); login != "" {
		if _, ok := parseJAAS(login); !ok {
			f.refuse(jaasKey, `cannot be read. Write one login module, as CLASS required name="value" ...; and end each line that goes on with \`)
			return s
		}
	}
	for _, key := range []string{"sasl.login.callback.handler.class", "sasl.client.callback.handler.class", "sasl.oauthbearer.jwt.retriever.class"} {
		if class := f.get(key); !slices.Contains(handlers, class[strings.LastIndex(class, ".")+1:]) {
			f.refuse(key, "names a Java class that topicsync cannot run. Set kafka.sasl in topicsync's configuration")
			return s
		}
	}
	switch s.Mechanism {
	case kafka.Plain, kafka.ScramSHA256, kafka.ScramSHA512:
		s.Username, s.Password = f.get(f.required(option+"username")), f.secret(f.required(option+"password"))
		f.refuseOption("tokenauth", "Sign in as a user, not by a delegation token")
	case kafka.OAuthBearer:
		s.OAuth2, s.Extensions = f.grant(), f.extensions()
	case kafka.GSSAPI:
		s.Kerberos = f.kerberos()
	case kafka.AWSMSKIAM:
		s.AWS.Profile = f.get(option + "awsProfileName")
		f.refuseOption("awsRoleArn", "Put role_arn in an AWS profile, and name that as awsProfileName")
	default:
		f.refuse("sasl.mechanism", "is not supported. Use PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, OAUTHBEARER, GSSAPI or AWS_MSK_IAM")
	}
	return s
}

// refuseOption is for an option that would change whom topicsync signs in as.
func (f *file) refuseOption(name, advice string) {
	if value := f.get(option + name); value != "" && !strings.EqualFold(value, "false") {
		f.refuse(option+name, "is not supported. "+advice)
	}
}

func (f *file) grant() kafka.OAuth2 {
	const endpoint, credentials = "sasl.oauthbearer.token.endpoint.url", "sasl.oauthbearer.client.credentials.client."
	if u, err := url.Parse(f.get(endpoint)); err != nil || u.Scheme != "https" && u.Scheme != "http" || u.User != nil {
		f.refuse(endpoint, "is needed as an http or https URL, with no credentials")
	}
	return kafka.OAuth2{
		TokenURL:     f.get(endpoint),
		ClientID:     f.get(f.required(f.either(credentials+"id", option+"clientId"))),
		ClientSecret: f.secret(f.required(f.either(credentials+"secret", option+"clientSecret"))),
		Scopes:       strings.Fields(f.get(f.either("sasl.oauthbearer.scope", option+"scope"))),
	}
}

func (f *file) extensions() map[string]string {
	extensions := map[string]string{}
	for key := range f.entries {
		if name, is := strings.CutPrefix(key, option+"extension_"); is {
			extensions[name] = f.get(key)
		}
	}
	return extensions
}

func (f *file) kerberos() kafka.Kerberos {
	for _, implied := range []string{"useKeyTab", "storeKey", "useTicketCache", "doNotPrompt", "refreshKrb5Config", "debug"} {
		f.get(option + implied)
	}
	if f.get(option+"keyTab") == "" {
		f.refuse(option+"keyTab", "is missing. topicsync signs in to Kerberos by keytab, not from a ticket cache")
	}
	return kafka.Kerberos{
		Principal: f.get(f.required(option + "principal")), KeytabFile: f.path(option + "keyTab"),
		ServiceName: f.get(f.either("sasl.kerberos.service.name", option+"serviceName")),
	}
}
