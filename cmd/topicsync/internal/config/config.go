// Package config reads topicsync.yaml.
//
// The structs are the one description of the file. Their tags give each key's
// name (yaml), meaning (doc), fixed default (default), allowed values (enum),
// and role (is: secret, file, folder, switch for a map that may be
// true or false, or words for a list that is taken as written).
package config

import (
	"time"

	"topicsync/cmd/topicsync/internal/properties"
	"topicsync/cmd/topicsync/internal/redact"
	"topicsync/reconcile"
	"topicsync/reconcile/hold"
	"topicsync/reconcile/resource"
)

// Config is a checked configuration, with every default filled in and every local path absolute.
type Config struct {
	Repo      Repo                `yaml:"repo" doc:"The Git repository that holds the definitions."`
	Forge     Forge               `yaml:"forge" doc:"Where pull requests are opened."`
	Schedule  string              `yaml:"schedule" default:"@every 1m" doc:"When run makes a pass: @every DURATION, or five cron fields."`
	CacheDir  string              `yaml:"cacheDir" is:"folder" doc:"Folder for the disposable clone. Default: under the user's cache folder."`
	Listen    string              `yaml:"listen" default:"127.0.0.1:8642" doc:"Address on which run serves its page, metrics, health checks and webhook, or off."`
	PublicURL string              `yaml:"publicUrl" doc:"Address at which people reach the page. Statuses and notifications then link to it."`
	HTTP      HTTP                `yaml:"http" doc:"Who may read what run serves."`
	Notify    Notify              `yaml:"notify" doc:"Where drift and failures are announced."`
	Webhook   Webhook             `yaml:"webhook" doc:"Lets the forge ask run for a pass at once."`
	Drift     Drift               `yaml:"drift" doc:"The pull requests that topicsync opens."`
	Clusters  map[string]*Cluster `yaml:"clusters" doc:"The clusters, by name."`

	// File is where the configuration was read from.
	File string
	// Passes is Schedule, parsed.
	Passes reconcile.Schedule
	// ListenIsDefault says that nobody asked for the address in Listen.
	ListenIsDefault bool

	secrets *redact.Secrets
}

// ListenOff is the value of Listen that serves nothing.
const ListenOff = "off"

// Repo is the repository and how to sign in to it.
type Repo struct {
	URL                  string        `yaml:"url" doc:"An https, ssh or http URL, or a local path."`
	Branch               string        `yaml:"branch" doc:"The tracked branch. Default: the remote's default branch."`
	Path                 string        `yaml:"path" doc:"Folder of the definitions in the repository. Default: the root."`
	BranchPrefix         string        `yaml:"branchPrefix" default:"topicsync" doc:"First part of the name of every branch that topicsync writes."`
	Token                string        `yaml:"token" is:"secret" doc:"Access token for HTTPS, and by default for the forge."`
	TokenFile            string        `yaml:"tokenFile" is:"file" doc:"File that holds the token."`
	Username             string        `yaml:"username" doc:"User name for HTTPS. Default: with a token, the one that the host expects."`
	Password             string        `yaml:"password" is:"secret" doc:"Password for HTTPS."`
	PasswordFile         string        `yaml:"passwordFile" is:"file" doc:"File that holds the password."`
	SSHKeyFile           string        `yaml:"sshKeyFile" is:"file" doc:"Private key for SSH. Default: the SSH agent, and what ssh_config names."`
	SSHKeyPassphrase     string        `yaml:"sshKeyPassphrase" is:"secret" doc:"Passphrase of the private key."`
	SSHKeyPassphraseFile string        `yaml:"sshKeyPassphraseFile" is:"file" doc:"File that holds the passphrase."`
	KnownHostsFile       string        `yaml:"knownHostsFile" is:"file" doc:"Host keys to trust for SSH. Default: the user's and the system's."`
	CAFile               string        `yaml:"caFile" is:"file" doc:"PEM certificates to trust for HTTPS."`
	Timeout              time.Duration `yaml:"timeout" default:"30s" doc:"Longest that the Git server or the forge may stay silent."`

	Committer                Committer `yaml:"committer" doc:"Whom topicsync's commits are by."`
	SigningKeyFile           string    `yaml:"signingKeyFile" is:"file" doc:"SSH or OpenPGP private key that signs topicsync's commits."`
	SigningKeyPassphrase     string    `yaml:"signingKeyPassphrase" is:"secret" doc:"Passphrase of the signing key."`
	SigningKeyPassphraseFile string    `yaml:"signingKeyPassphraseFile" is:"file" doc:"File that holds that passphrase."`
	TrustedKeysFile          string    `yaml:"trustedKeysFile" is:"file" doc:"SSH and OpenPGP public keys. Nothing is written unless one has signed the tracked branch's last commit."`
}

// Forge is the service that hosts pull requests.
type Forge struct {
	Type       string   `yaml:"type" enum:"github,gitlab,gitea,none" doc:"Inferred for github.com, for gitlab.com and for local paths. With none, branches are the review."`
	URL        string   `yaml:"url" doc:"The forge's web address. Default: from repo.url."`
	Repository string   `yaml:"repository" doc:"The repository as owner/name, on GitLab with any subgroups. Default: from repo.url."`
	Token      string   `yaml:"token" is:"secret" doc:"API token. Default: the repository's token or password."`
	TokenFile  string   `yaml:"tokenFile" is:"file" doc:"File that holds the API token."`
	App        App      `yaml:"app" doc:"A GitHub App to sign in as, in place of a token."`
	Bots       []string `yaml:"bots" doc:"Accounts whose closes are no decision."`
	CAFile     string   `yaml:"caFile" is:"file" doc:"PEM certificates to trust. Default: repo.caFile."`

	Plans     bool `yaml:"plans" default:"true" doc:"Whether open pull requests get their plan as a comment, and a status."`
	PlanForks bool `yaml:"planForks" default:"false" doc:"Whether those from forks do too. A plan shows live values to whoever can read it."`
	Statuses  bool `yaml:"statuses" default:"true" doc:"Whether the tracked branch's commits get a status for each cluster."`
}

// NoForge is the Forge.Type under which bare branches are the review.
const NoForge = "none"

// Drift limits and routes pull requests.
type Drift struct {
	MaxOpen      int           `yaml:"maxOpen" default:"10" doc:"Most drift pull requests open at once; the rest wait. Grave drift has as many places again."`
	GroupFrom    int           `yaml:"groupFrom" doc:"How many resources with the same hand change share one pull request. Default: maxOpen + 1."`
	ProposeAfter time.Duration `yaml:"proposeAfter" default:"0s" doc:"Wait before opening a drift or discovery pull request."`
	Labels       []string      `yaml:"labels" doc:"Labels for the pull requests that topicsync opens. Missing ones are created."`
	Reviewers    []string      `yaml:"reviewers" doc:"Who is asked to review them: users, and on GitHub and Gitea teams as organisation/team."`
}

// Cluster is one cluster and what is managed on it.
type Cluster struct {
	Kafka          Kafka               `yaml:"kafka" doc:"How to reach a Kafka cluster."`
	Pulsar         Pulsar              `yaml:"pulsar" doc:"How to reach a Pulsar cluster, in place of kafka."`
	SchemaRegistry Endpoint            `yaml:"schemaRegistry" doc:"How to reach its Confluent-compatible schema registry. Without it, it has no Schema."`
	Connect        map[string]*Connect `yaml:"connect" doc:"Its Kafka Connect clusters, by name. Without any, it has no Connector."`
	SecretsDir     string              `yaml:"secretsDir" is:"folder" doc:"Folder with a file for each user's password. Without it, it has no Credential."`
	Path           string              `yaml:"path" doc:"Folder of this cluster's definitions, from the repository's root. Default: repo.path."`
	Layout         string              `yaml:"layout" doc:"Where discovery and export put a new file, under path, with {name}, {kind}, {team} and {cluster} filled in. Default: in its team's folder, or beside its neighbours."`
	Mode           string              `yaml:"mode" default:"manage" enum:"manage,observe" doc:"With observe, nothing is written to the cluster. Discovery and drift pull requests go on."`
	Freeze         []Window            `yaml:"freeze" doc:"A list of the times at which nothing is written."`
	After          After               `yaml:"after" doc:"A cluster that has to have a commit's change before this one gets it."`
	OnDrift        resource.OnDrift    `yaml:"onDrift" default:"propose" enum:"propose,revert,ignore" doc:"What to do about a change made outside Git, unless the definition says."`
	Adopt          bool                `yaml:"adopt" default:"false" doc:"Whether to take over an existing resource that differs, unless the definition says."`
	Discover       reconcile.Discover  `yaml:"discover" default:"user" enum:"user,all,none" doc:"Which undefined resources are offered for adoption."`
	Include        []string            `yaml:"include" doc:"Name patterns in scope. Default: every name."`
	Exclude        []string            `yaml:"exclude" doc:"Name patterns out of scope."`
	IgnoreFields   []string            `yaml:"ignoreFields" doc:"Field patterns that are never compared or written."`
	MaxDeletes     int                 `yaml:"maxDeletes" default:"5" doc:"With more deletions than this in one pass, none is made."`
	OnUnread       reconcile.OnUnread  `yaml:"onUnread" default:"warn" enum:"warn,block" doc:"Whether a change that would discard unread messages goes ahead, or waits for the readers."`
	IgnoreGroups   []string            `yaml:"ignoreGroups" doc:"Patterns for the consumer groups or subscriptions whose positions do not matter."`

	// Broker is the family that the cluster belongs to, such as resource.Kafka.
	Broker string
	// Windows is Freeze, parsed.
	Windows []hold.Window
}

// Kafka is a connection to a Kafka cluster.
type Kafka struct {
	Brokers          []string      `yaml:"brokers" doc:"Bootstrap addresses as host:port."`
	PropertiesFile   string        `yaml:"propertiesFile" is:"file" doc:"A Java client.properties file, for whichever of brokers, tls and sasl is not set here."`
	TLS              TLS           `yaml:"tls" is:"switch" doc:"Turns TLS on: true for the system's authorities, or the keys below."`
	SASL             SASL          `yaml:"sasl" doc:"How to sign in. Default: not at all."`
	Principal        string        `yaml:"principal" doc:"Whom the brokers take topicsync for, so that it never locks itself out. Default: User: and the name that it signs in by."`
	ClientID         string        `yaml:"clientId" default:"topicsync" doc:"Client ID that the brokers see."`
	Timeout          time.Duration `yaml:"timeout" default:"30s" doc:"Longest that one request may take."`
	ReassignThrottle Bytes         `yaml:"reassignThrottle" default:"50Mi" doc:"Bytes a second that each broker spends on a change of replication factor."`
	Roll             Roll          `yaml:"roll" doc:"How to change broker settings that need a restart. Without it, such a change is blocked."`

	// UsesTLS says that tls is written, and is not false.
	UsesTLS bool
	// Properties is what PropertiesFile says.
	Properties properties.Client
}

// Roll is the operator's own way of restarting one broker with new settings.
type Roll struct {
	Command []string      `yaml:"command" is:"words" doc:"A program and its arguments, run without a shell. It gets the broker and the settings as JSON on stdin."`
	Keys    []string      `yaml:"keys" doc:"The settings that the command may be given."`
	Timeout time.Duration `yaml:"timeout" default:"10m" doc:"Longest that one broker may take to restart and catch up."`
}

// Bytes is a size, written as digits or with a unit such as Mi.
type Bytes int64
