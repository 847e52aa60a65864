// Package floor is the least that a franz-go client must do to check, create or
// change the benchmarks' topics: batches of 500, one request at a time, and
// every write read back.
package floor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	batchSize = 500
	patience  = 5 * time.Minute
)

// Varied is the setting that the benchmarks change, and Initial its first value.
const (
	Varied  = "max.message.bytes"
	Initial = "1000000"
)

// Settings returns a topic's three settings, with the given value for Varied.
func Settings(value string) [3][2]string {
	return [3][2]string{{"cleanup.policy", "delete"}, {"retention.ms", "86400000"}, {Varied, value}}
}

// Names returns the names of so many topics.
func Names(count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprintf("bench-%06d", i)
	}
	return names
}

// Client talks to one broker.
type Client struct {
	client *kgo.Client
	broker *kgo.Broker
}

// New connects at the first request.
func New(address string) (*Client, error) {
	client, err := kgo.NewClient(kgo.SeedBrokers(address))
	if err != nil {
		return nil, err
	}
	return &Client{client, client.SeedBrokers()[0]}, nil
}

// Close releases the connection.
func (c *Client) Close() { c.client.Close() }

// Read asks for the topics' layouts and settings, and returns each one's value of Varied.
func (c *Client) Read(ctx context.Context, names []string) (map[string]string, error) {
	values := make(map[string]string, len(names))
	for batch := range slices.Chunk(names, batchSize) {
		existing, err := c.existing(ctx, batch)
		if err == nil && len(existing) > 0 {
			err = c.describe(ctx, existing, values)
		}
		if err != nil {
			return nil, err
		}
	}
	return values, nil
}

// Check reads the topics, and fails unless it finds them all.
func (c *Client) Check(ctx context.Context, names []string) error {
	values, err := c.Read(ctx, names)
	if err == nil && len(values) != len(names) {
		return fmt.Errorf("the broker has %d of %d topics", len(values), len(names))
	}
	return err
}

func (c *Client) existing(ctx context.Context, names []string) (found []string, err error) {
	request := kmsg.NewPtrMetadataRequest()
	for i := range names {
		request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &names[i]})
	}
	response, err := request.RequestWith(ctx, c.broker)
	if err != nil {
		return nil, err
	}
	for _, topic := range response.Topics {
		if topic.ErrorCode == 0 {
			found = append(found, *topic.Topic)
		}
	}
	return found, nil
}

func (c *Client) describe(ctx context.Context, names []string, values map[string]string) error {
	request := kmsg.NewPtrDescribeConfigsRequest()
	for _, name := range names {
		request.Resources = append(request.Resources, kmsg.DescribeConfigsRequestResource{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: name})
	}
	response, err := request.RequestWith(ctx, c.broker)
	if err != nil {
		return err
	}
	for _, topic := range response.Resources {
		for _, setting := range topic.Configs {
			if setting.Name == Varied && setting.Value != nil {
				values[topic.ResourceName] = *setting.Value
			}
		}
	}
	return nil
}

// Await reads until every topic shows the value of Varied, or for "", until all are gone.
func (c *Client) Await(ctx context.Context, names []string, value string, pause time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for batch := range slices.Chunk(names, batchSize) {
		for waiting := slices.Clone(batch); ; time.Sleep(pause) {
			values, err := c.Read(ctx, waiting)
			if err != nil {
				return fmt.Errorf("waiting for %s to show %q: %w", waiting[0], value, err)
			}
			if waiting = slices.DeleteFunc(waiting, func(name string) bool { return values[name] == value }); len(waiting) == 0 {
				break
			}
		}
	}
	return nil
}

// write sends each batch, then reads them all back.
func (c *Client) write(ctx context.Context, names []string, value string, send func(batch []string) error) error {
	for batch := range slices.Chunk(names, batchSize) {
		if err := send(batch); err != nil {
			return err
		}
	}
	return c.Await(ctx, names, value, 10*time.Millisecond)
}

// Create makes topics of one partition.
func (c *Client) Create(ctx context.Context, names []string) error {
	var settings []kmsg.CreateTopicsRequestTopicConfig
	for _, setting := range Settings(Initial) {
		settings = append(settings, kmsg.CreateTopicsRequestTopicConfig{Name: setting[0], Value: &setting[1]})
	}
	return c.write(ctx, names, Initial, func(batch []string) error {
		request := kmsg.NewPtrCreateTopicsRequest()
		for _, name := range batch {
			request.Topics = append(request.Topics, kmsg.CreateTopicsRequestTopic{Topic: name, NumPartitions: 1, ReplicationFactor: 1, Configs: settings})
		}
		response, err := request.RequestWith(ctx, c.broker)
		for i := 0; err == nil && i < len(response.Topics); i++ {
			err = kerr.ErrorForCode(response.Topics[i].ErrorCode)
		}
		return err
	})
}

// Change sets Varied on the topics.
func (c *Client) Change(ctx context.Context, names []string, value string) error {
	settings := []kmsg.IncrementalAlterConfigsRequestResourceConfig{{Name: Varied, Op: kmsg.IncrementalAlterConfigOpSet, Value: &value}}
	return c.write(ctx, names, value, func(batch []string) error {
		request := kmsg.NewPtrIncrementalAlterConfigsRequest()
		for _, name := range batch {
			request.Resources = append(request.Resources, kmsg.IncrementalAlterConfigsRequestResource{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: name, Configs: settings})
		}
		response, err := request.RequestWith(ctx, c.broker)
		for i := 0; err == nil && i < len(response.Resources); i++ {
			err = kerr.ErrorForCode(response.Resources[i].ErrorCode)
		}
		return err
	})
}

// Delete removes the topics.
func (c *Client) Delete(ctx context.Context, names []string) error {
	return c.write(ctx, names, "", func(batch []string) error {
		request := kmsg.NewPtrDeleteTopicsRequest()
		for i := range batch {
			request.Topics = append(request.Topics, kmsg.DeleteTopicsRequestTopic{Topic: &batch[i]})
		}
		response, err := request.RequestWith(ctx, c.broker)
		for i := 0; err == nil && i < len(response.Topics); i++ {
			err = kerr.ErrorForCode(response.Topics[i].ErrorCode)
		}
		return err
	})
}

// Drain waits until the broker has finished earlier writes. It shows a write
// before it has done the work, and shows the next only afterwards.
func (c *Client) Drain(ctx context.Context) error {
	marker := []string{"bench-marker"}
	return errors.Join(c.Create(ctx, marker), c.Delete(ctx, marker))
}
