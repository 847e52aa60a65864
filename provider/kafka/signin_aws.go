package kafka

import (
	"context"
	"fmt"
	"sync"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/aws"
)

// AWS signs in to Amazon MSK by IAM. Without keys, the AWS SDK's default chain finds some.
type AWS struct {
	Profile                       string
	AccessKeyID                   string
	SecretAccessKey, SessionToken func() (string, error)
}

func (a AWS) mechanism() sasl.Mechanism {
	if a.SecretAccessKey != nil {
		return aws.ManagedStreamingIAM(a.staticKeys)
	}
	return aws.ManagedStreamingIAM((&awsChain{profile: a.Profile}).keys)
}

func (a AWS) staticKeys(context.Context) (auth aws.Auth, err error) {
	auth = aws.Auth{AccessKey: a.AccessKeyID, UserAgent: "topicsync"}
	if auth.SecretKey, err = a.SecretAccessKey(); err == nil && a.SessionToken != nil {
		auth.SessionToken, err = a.SessionToken()
	}
	return auth, err
}

// awsChain keeps keys that expire, which the SDK renews. It looks others up each time, since their file may be rewritten.
type awsChain struct {
	profile string

	mu       sync.Mutex
	renewing sdk.CredentialsProvider
}

func (c *awsChain) keys(ctx context.Context) (aws.Auth, error) {
	keys, err := c.retrieve(ctx)
	if err != nil {
		err = credentialsError{fmt.Errorf("cannot get AWS credentials: %w. Give this machine a role, or set kafka.sasl.aws", err)}
	}
	return aws.Auth{AccessKey: keys.AccessKeyID, SecretKey: keys.SecretAccessKey, SessionToken: keys.SessionToken, UserAgent: "topicsync"}, err
}

func (c *awsChain) retrieve(ctx context.Context) (sdk.Credentials, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.renewing != nil {
		return c.renewing.Retrieve(ctx)
	}
	chain, err := config.LoadDefaultConfig(ctx, config.WithSharedConfigProfile(c.profile))
	if err != nil {
		return sdk.Credentials{}, err
	}
	keys, err := chain.Credentials.Retrieve(ctx)
	if keys.CanExpire {
		c.renewing = chain.Credentials
	}
	return keys, err
}
