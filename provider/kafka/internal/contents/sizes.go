package contents

import (
	"context"
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"topicsync/provider/kafka/internal/wire"
)

// folders is one broker's answer to DescribeLogDirs.
type folders struct {
	dirs []kmsg.DescribeLogDirsResponseDir
	err  error
}

// describeLogDirs asks each broker for which there is a request.
func (r *reader) describeLogDirs(ctx context.Context, requestFor func(wire.Broker) *kmsg.DescribeLogDirsRequest) []folders {
	return wire.SideBySide(r.Reachable, func(b wire.Broker) folders {
		request := requestFor(b)
		if request == nil {
			return folders{}
		}
		response, err := askBroker[*kmsg.DescribeLogDirsResponse](ctx, r, b, request)
		switch {
		case err != nil:
			return folders{err: err}
		case response.ErrorCode != 0 && response.ErrorCode != kerr.ClusterAuthorizationFailed.Code:
			return folders{err: wire.BrokerError(response.ErrorCode, nil)}
		case !slices.ContainsFunc(response.Dirs, func(dir kmsg.DescribeLogDirsResponseDir) bool { return len(dir.Topics) > 0 }):
			// That is how Redpanda, and an older Kafka, refuse.
			return folders{err: errors.New("grant Describe on the cluster")}
		}
		return folders{dirs: response.Dirs}
	})
}

// readSizes takes each partition's size from its leader.
func (r *reader) readSizes(ctx context.Context, chosen func(name string) bool) {
	answers := r.describeLogDirs(ctx, func(b wire.Broker) *kmsg.DescribeLogDirsRequest {
		request := kmsg.NewPtrDescribeLogDirsRequest()
		for name, l := range r.logs {
			if led := l.where(func(p partition) bool { return p.leader == b.ID }); chosen(name) && l.err == nil && led != nil {
				request.Topics = append(request.Topics, kmsg.DescribeLogDirsRequestTopic{Topic: name, Partitions: led})
			}
		}
		if request.Topics == nil {
			return nil
		}
		return request
	})
	for i, answer := range answers {
		for _, l := range r.logs {
			if answer.err != nil {
				l.unsized = answer.err.Error()
			}
		}
		for _, dir := range answer.dirs {
			for _, t := range dir.Topics {
				if l := r.logs[t.Topic]; l != nil {
					l.takeSizes(r.Reachable[i].ID, t.Partitions)
				}
			}
		}
	}
}

// takeSizes keeps the larger of two, since a partition that moves between folders is in both.
func (l *log) takeSizes(broker int32, sizes []kmsg.DescribeLogDirsResponseDirTopicPartition) {
	for _, s := range sizes {
		if i := int(s.Partition); i >= 0 && i < len(l.partitions) && l.partitions[i].leader == broker {
			l.partitions[i].size = max(l.partitions[i].size, s.Size)
		}
	}
}
