package pulsar

import (
	"cmp"
	"errors"
	"net/http"
	"strconv"

	"topicsync/reconcile/resource"
)

// quotaType is one of Pulsar's two backlog quotas. Each has a policy, and enforces one limit.
type quotaType struct {
	name, limitKey, limit, policy string
	// retention is the field that must stay above the limit, in units of scale.
	retention string
	scale     int64
}

var (
	bySize = quotaType{"destination_storage", "limitSize", quotaSize, quotaPolicy, retentionSize, 1 << 20}
	byAge  = quotaType{"message_age", "limitTime", quotaTime, quotaTimePolicy, retentionTime, 60}
)

func decodeQuotas(answer any, fields resource.Fields) {
	for _, t := range []quotaType{byAge, bySize} {
		if policy := textOf(dig(answer, t.name, "policy")); policy != "" {
			fields[t.limit] = cmp.Or(textOf(dig(answer, t.name, t.limitKey)), "-1")
			fields[t.policy], fields[quotaPolicy] = policy, policy
		}
	}
}

// quotaWrites returns a write for each quota that the change touches.
func (j *job) quotaWrites() (writes []write) {
	named := backlogPolicy.named(j.live, j.Declared, j.Set)
	sizePolicy := cmp.Or(named[quotaPolicy], j.policyInEffect(bySize))
	agePolicy := cmp.Or(named[quotaTimePolicy], named[quotaPolicy], j.policyInEffect(byAge))
	hasAge := named[quotaTime] != "" || named[quotaTimePolicy] != ""
	// A policy needs a quota to hold it, if only one without a limit.
	hasSize := named[quotaSize] != "" || named[quotaPolicy] != "" && !hasAge || named[quotaTimePolicy] != "" && agePolicy != sizePolicy

	add := func(t quotaType, wanted bool, policy string) {
		limit := cmp.Or(named[t.limit], "-1")
		switch had, has := j.live.Fields[t.limit]; {
		case wanted && (had != limit || j.live.Fields[t.policy] != policy || j.Set[t.limit].IsSet):
			writes = append(writes, j.setQuota(t, limit, policy))
		case !wanted && has:
			writes = append(writes, write{
				policy: backlogPolicy, method: http.MethodDelete, path: "backlogQuota?backlogQuotaType=" + t.name,
				shows: resource.Values{t.limit: {}}, early: true,
			})
		}
	}
	add(bySize, hasSize, sizePolicy)
	add(byAge, hasAge, agePolicy)
	return writes
}

func (j *job) policyInEffect(t quotaType) string {
	_, reset := j.Set[t.policy]
	_, bothReset := j.Set[quotaPolicy]
	if j.live.Fields.Get(t.limit).IsSet && !reset && !bothReset && j.live.Implied[t.policy] {
		return j.live.Fields[t.policy]
	}
	return cmp.Or(j.live.Inherited[t.policy], "producer_request_hold")
}

func (j *job) setQuota(t quotaType, limit, policy string) write {
	body := map[string]any{bySize.limitKey: -1, byAge.limitKey: -1}
	var errLimit, errPolicy error
	body[t.limitKey], errLimit = encode(j.kind.Field(t.limit), limit)
	body["policy"], errPolicy = encode(j.kind.Field(t.policy), policy)
	return write{
		policy: backlogPolicy, method: http.MethodPost, path: "backlogQuota?backlogQuotaType=" + t.name, body: body,
		shows:   resource.Values{t.limit: resource.Of(limit), t.policy: resource.Of(policy)},
		invalid: errors.Join(errLimit, errPolicy), early: t.fits(limit, j.live.InEffect(t.retention).Text),
	}
}

// fits reports whether Pulsar takes the limit beside that retention. If it does,
// the quota can go first; if not, the retention is being raised and has to.
func (t quotaType) fits(limit, retention string) bool {
	most, _ := strconv.ParseInt(limit, 10, 64)
	kept, _ := strconv.ParseInt(retention, 10, 64)
	return kept <= 0 || most/t.scale < kept
}
