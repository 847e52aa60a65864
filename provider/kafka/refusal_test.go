package kafka

import (
	"errors"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"topicsync/provider"
	"topicsync/provider/kafka/kafkatest"
)

const (
	removedKey = "config.message.format.version"
	leastLag   = "config.min.compaction.lag.ms"
	mostLag    = "config.max.compaction.lag.ms"
)

func TestARefusedSettingHoldsBackOnlyWhatCouldDiscardDataWithoutIt(t *testing.T) {
	for _, tc := range []struct {
		name     string
		has      map[string]string
		set      []string
		refused  []string
		settings map[string]string
	}{
		{
			name: "a shorter retention does not rest on the format",
			set:  []string{removedKey + "=2.8", retention + "=1000"}, refused: []string{removedKey},
			settings: map[string]string{"retention.ms": "1000"},
		},
		{
			name: "nor on a setting that the broker does not have",
			set:  []string{"config.nope=1", retention + "=1000"}, refused: []string{"config.nope"},
			settings: map[string]string{"retention.ms": "1000"},
		},
		{
			name: "nor on one that would itself keep less",
			has:  map[string]string{"min.compaction.lag.ms": "50"},
			set:  []string{mostLag + "=20", retention + "=1000"}, refused: []string{mostLag},
			settings: map[string]string{"min.compaction.lag.ms": "50", "retention.ms": "1000"},
		},
		{
			name:    "deletion rests on the longer retention",
			has:     map[string]string{"cleanup.policy": "compact"},
			set:     []string{retention + "=never", "config.cleanup.policy=delete", "config.segment.ms=5"},
			refused: []string{"config.cleanup.policy", retention}, settings: map[string]string{"cleanup.policy": "compact", "segment.ms": "5"},
		},
		{
			name:    "a reset may rest on a vendor's setting",
			has:     map[string]string{"retention.ms": "-1", "retention.bytes": "5"},
			set:     []string{"config.acme.archive=true", retention, "config.retention.bytes"},
			refused: []string{"config.acme.archive", retention}, settings: map[string]string{"retention.ms": "-1"},
		},
		{
			name: "one setting is valid only beside a later one",
			has:  map[string]string{"min.compaction.lag.ms": "50", "max.compaction.lag.ms": "60"},
			set:  []string{mostLag + "=20", removedKey + "=2.8", leastLag + "=10"}, refused: []string{removedKey},
			settings: map[string]string{"min.compaction.lag.ms": "10", "max.compaction.lag.ms": "20"},
		},
	} {
		for _, service := range []kafkatest.Service{kafkatest.Apache(), kafkatest.Minimal()} {
			t.Run(tc.name+" on "+service.Name, func(t *testing.T) {
				r := newRig(t, service)
				r.SetDefault("acme.archive", "false")
				r.Create("orders", 1, 1, tc.has)
				result := r.apply(r.plan("orders", tc.set...))
				r.equal([]any{sortedNames(result.Refused), len(result.Failed)}, []any{tc.refused, 0})
				r.equal(r.Topic("orders").Settings, tc.settings)
				r.equal(len(r.Writes()), 2) // the whole, and then the rest at once
			})
		}
	}
}

func TestAHandChangeDuringTheSearchForARefusedSettingIsNotOverwritten(t *testing.T) {
	r := newRig(t, kafkatest.Apache())
	r.p.client.Waits.Fresh = 0
	r.Create("orders", 1, 1, nil)
	change := r.plan("orders", removedKey+"=2.8", "config.segment.ms=5")
	rewrite(r, func(*kmsg.IncrementalAlterConfigsResponse) { r.Set("orders", "segment.ms", "9") })

	r.says(r.apply(change).Failed["config.segment.ms"], "changed outside Git")
	r.equal(r.Topic("orders").Settings, map[string]string{"segment.ms": "9"})
}

func TestARefusedQuotaHoldsBackNoOther(t *testing.T) {
	r := newFakeRig(t)
	r.answer(kmsg.AlterClientQuotas, func(request kmsg.Request) kmsg.Response {
		entry := request.(*kmsg.AlterClientQuotasRequest).Entries[0]
		if entry.Ops[0].Key != "controller_mutation_rate" {
			return nil
		}
		response := request.ResponseKind().(*kmsg.AlterClientQuotasResponse)
		response.Entries = []kmsg.AlterClientQuotasResponseEntry{{
			ErrorCode: kerr.InvalidRequest.Code, Entity: []kmsg.AlterClientQuotasResponseEntryEntity{{Type: "user", Name: new("billing")}},
		}}
		return response
	})
	result := r.apply(changing("User:billing", mutationRate+"=0", producerRate+"=5"))
	r.equal(sortedNames(result.Refused), []string{mutationRate})
	r.equal(r.principal("User:billing").Fields[producerRate], "5")
}

func TestALackOfRightsIsToldFromARefusalOfTheChange(t *testing.T) {
	r := newRig(t, kafkatest.Apache())
	r.Create("orders", 2, 1, nil)
	rewrite(r, func(response *kmsg.IncrementalAlterConfigsResponse) {
		response.Resources[0].ErrorCode = kerr.TopicAuthorizationFailed.Code
	})
	for assignment, onlyRights := range map[string]bool{"partitions=3": true, "partitions=1": false} {
		verdict := r.p.Check(t.Context(), changes(r.plan("orders", retention+"=1", assignment)))[0]
		r.equal([]bool{errors.As(verdict, new(provider.Refusal)), errors.Is(verdict, provider.ErrNotAllowed)}, []bool{true, onlyRights})
	}
}
