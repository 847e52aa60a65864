package pulsar

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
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
func (a *attempt) quotaWrites() (writes []write) {
	named := backlogPolicy.named(a.live, a.Declared, a.Set)
	sizePolicy := cmp.Or(named[quotaPolicy], a.policyInEffect(bySize))
	agePolicy := cmp.Or(named[quotaTimePolicy], named[quotaPolicy], a.policyInEffect(byAge))
	hasAge := named[quotaTime] != "" || named[quotaTimePolicy] != ""
	// A policy needs a quota to hold it, if only one without a limit.
	hasSize := named[quotaSize] != "" || named[quotaPolicy] != "" && !hasAge || named[quotaTimePolicy] != "" && agePolicy != sizePolicy

	add := func(t quotaType, wanted bool, policy string) {
		limit := cmp.Or(named[t.limit], "-1")
		switch had, has := a.live.Fields[t.limit]; {
		case wanted && (had != limit || a.live.Fields[t.policy] != policy || a.Set[t.limit].IsSet):
			writes = append(writes, a.setQuota(t, limit, policy))
		case !wanted && has:
			w := a.quotaWrite(t, "-1")
			w.method, w.shows = http.MethodDelete, resource.Values{t.limit: {}}
			writes = append(writes, w)
		}
	}
	add(bySize, hasSize, sizePolicy)
	add(byAge, hasAge, agePolicy)
	return writes
}

func (a *attempt) policyInEffect(t quotaType) string {
	_, reset := a.Set[t.policy]
	_, bothReset := a.Set[quotaPolicy]
	if a.live.Fields.Get(t.limit).IsSet && !reset && !bothReset && a.live.Implied[t.policy] {
		return a.live.Fields[t.policy]
	}
	return cmp.Or(a.live.Inherited[t.policy], "producer_request_hold")
}

func (a *attempt) setQuota(t quotaType, limit, policy string) write {
	body := map[string]any{bySize.limitKey: -1, byAge.limitKey: -1}
	var errLimit, errPolicy error
	body[t.limitKey], errLimit = encode(a.kind.Field(t.limit), limit)
	body["policy"], errPolicy = encode(a.kind.Field(t.policy), policy)
	w := a.quotaWrite(t, limit)
	w.method, w.body, w.invalid = http.MethodPost, body, errors.Join(errLimit, errPolicy)
	w.shows = resource.Values{t.limit: resource.Of(limit), t.policy: resource.Of(policy)}
	return w
}

// quotaWrite starts a write that leaves a quota at some limit.
func (a *attempt) quotaWrite(t quotaType, limit string) write {
	w := write{policy: backlogPolicy, path: "backlogQuota?backlogQuotaType=" + t.name, turn: early}
	w.fields = among(backlogPolicy, a.Set)
	if own := slices.DeleteFunc(slices.Clone(w.fields), t.ofTheOther); len(own) > 0 {
		w.fields = own
	}
	before, after := a.live.InEffect(t.retention).Text, cmp.Or(a.coming(retentionPolicy)[t.retention], a.live.Inherited[t.retention])
	makesWay := t.fits(limit, before) && t.fits(limit, after) && !t.fits(a.live.InEffect(t.limit).Text, after)
	switch {
	case a.risks.Discard(w.fields...) && !makesWay:
		w.turn = discarding
	case !t.fits(limit, before) && t.fits(limit, after):
		w.turn = afterRetention
	}
	return w
}

// ofTheOther reports whether a field belongs to the other quota alone.
func (t quotaType) ofTheOther(field string) bool {
	return field != t.limit && field != t.policy && field != quotaPolicy
}

// fits reports whether Pulsar takes the limit beside that retention.
func (t quotaType) fits(limit, retention string) bool {
	most, _ := strconv.ParseInt(limit, 10, 64)
	kept, _ := strconv.ParseInt(retention, 10, 64)
	return kept <= 0 || most/t.scale < kept
}
