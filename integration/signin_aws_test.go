package integration

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	signer "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"topicsync/integration/internal/scenario"
)

var mskKeys = aws.Credentials{AccessKeyID: "AKIDEXAMPLE", SecretAccessKey: "secret/of+the-key", SessionToken: "token+of/the=session"}

// startMSK starts a mock that signs each sign-in again with the AWS SDK, and compares.
func startMSK(t *testing.T) string {
	mock, err := kfake.NewCluster(kfake.NumBrokers(1))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(mock.Close)
	mock.ControlKey(kmsg.SASLHandshake.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		mock.KeepControl()
		response := request.ResponseKind().(*kmsg.SASLHandshakeResponse)
		if response.SupportedMechanisms = []string{"AWS_MSK_IAM"}; request.(*kmsg.SASLHandshakeRequest).Mechanism != "AWS_MSK_IAM" {
			response.ErrorCode = kerr.UnsupportedSaslMechanism.Code
		}
		return response, nil, true
	})
	mock.ControlKey(kmsg.SASLAuthenticate.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		mock.KeepControl()
		response := request.ResponseKind().(*kmsg.SASLAuthenticateResponse)
		if response.SASLAuthBytes = []byte(`{"version": "2020_10_22"}`); !signedForMSK(t, request.(*kmsg.SASLAuthenticateRequest).SASLAuthBytes) {
			response.ErrorCode = kerr.SaslAuthenticationFailed.Code
		}
		return response, nil, true
	})
	return mock.ListenAddrs()[0]
}

func signedForMSK(t *testing.T, payload []byte) bool {
	var sent map[string]string
	if json.Unmarshal(payload, &sent) != nil {
		return false
	}
	at, _ := time.Parse("20060102T150405Z", sent["x-amz-date"])
	request := &http.Request{Method: http.MethodGet, Header: http.Header{}, URL: &url.URL{
		Scheme: "kafka", Host: "127.0.0.1", Path: "/", RawQuery: "Action=kafka-cluster%3AConnect&X-Amz-Expires=900",
	}}
	signed, _, err := signer.NewSigner().PresignHTTP(t.Context(), mskKeys, request, fmt.Sprintf("%x", sha256.Sum256(nil)), "kafka-cluster", "eu-west-1", at)
	wanted, _ := url.Parse(signed)
	return err == nil && wanted.Query().Get("X-Amz-Signature") == sent["x-amz-signature"]
}

func TestSignInByIAM(t *testing.T) {
	s := scenario.New(t, scenario.WithoutForge)
	s.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	s.Setenv("AWS_REGION", "eu-west-1")
	s.Setenv("AWS_CONFIG_FILE", s.Save("config", ""))
	s.Setenv("AWS_SHARED_CREDENTIALS_FILE", s.Save("credentials", fmt.Sprintf(
		"[msk]\naws_access_key_id=%s\naws_secret_access_key=%s\naws_session_token=%s\n", mskKeys.AccessKeyID, mskKeys.SecretAccessKey, mskKeys.SessionToken)))
	address := startMSK(t)
	withKeys := func(secret string) {
		keys := settings{"accessKeyId": mskKeys.AccessKeyID, "secretAccessKey": secret, "sessionToken": mskKeys.SessionToken}
		s.ConfigureCluster("kafka", settings{"brokers": address, "sasl": settings{"mechanism": "AWS_MSK_IAM", "aws": keys}})
	}
	withKeys("another-secret")
	examine(t, s, 1).expect("connection", "failed", "kafka-cluster:Connect")

	withKeys(mskKeys.SecretAccessKey)
	orders := s.Topic("orders")
	s.Repo.Commit(orders.Definition("partitions: 2\n"))
	s.Sync().Expect(orders, "in-sync", "create")

	s.ConfigureCluster("kafka", settings{"brokers": address, "propertiesFile": s.Save("client.properties", `security.protocol=SASL_PLAINTEXT
sasl.mechanism=AWS_MSK_IAM
sasl.jaas.config=software.amazon.msk.auth.iam.IAMLoginModule required awsProfileName="msk";
sasl.client.callback.handler.class=software.amazon.msk.auth.iam.IAMClientCallbackHandler
`)})
	s.Sync().Expect(orders, "in-sync", "none")
}
