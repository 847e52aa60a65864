package kafkatest

import (
	"cmp"
	"context"
	"strconv"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"topicsync/reconcile/resource"
)

// ByHand returns a function that sets a topic's setting, adds partitions or deletes
// it, as another tool would. It works on any Kafka-protocol cluster, real ones included.
func ByHand(t testing.TB, addresses []string) func(context.Context, resource.Key, string, resource.Value) error {
	t.Helper()
	client, err := kgo.NewClient(kgo.SeedBrokers(addresses...), kgo.ClientID("by-hand"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	admin := kadm.NewClient(client)
	return func(ctx context.Context, key resource.Key, field string, value resource.Value) error {
		if key.Kind == resource.Principal.Name {
			return ChangePrincipal(ctx, admin, key.Name, field, value)
		}
		switch field {
		case resource.Exists:
			_, err := admin.DeleteTopic(ctx, key.Name)
			return err
		case resource.Partitions:
			count, _ := strconv.Atoi(value.Text)
			responses, err := admin.UpdatePartitions(ctx, count, key.Name)
			return cmp.Or(err, responses.Error())
		}
		edit := kadm.AlterConfig{Op: kadm.SetConfig, Name: resource.ShortName(field), Value: &value.Text}
		if !value.IsSet {
			edit.Op, edit.Value = kadm.DeleteConfig, nil
		}
		responses, err := admin.AlterTopicConfigs(ctx, []kadm.AlterConfig{edit}, key.Name)
		if err != nil {
			return err
		}
		return responses[0].Err
	}
}
