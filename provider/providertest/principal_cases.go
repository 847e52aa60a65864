package providertest

import "topicsync/reconcile/resource"

const (
	readOrders  = "acls.allow read topic orders"
	writeOrders = "acls.allow write topic orders"
	present     = resource.ACLPresent
)

var principalCases = []Case{
	{
		Name: "grants are added and revoked",
		Versions: []resource.Fields{
			{readOrders: present, writeOrders: present},
			{readOrders: present, "acls.allow read prefixed group billing-": present},
		},
		Field: writeOrders, Value: resource.Of(present),
	},
	{
		Name: "entries that differ in one part are told apart",
		Versions: []resource.Fields{
			{
				readOrders: present, "acls.deny read topic orders": present, "acls.allow read prefixed topic orders": present,
				"acls.allow read topic orders from 10.0.0.1": present, "acls.allow read group orders": present,
				"acls.allow all topic orders": present, "acls.allow read topic *": present,
			},
			{readOrders: present, "acls.allow read topic orders from 10.0.0.1": present},
			{"acls.allow read topic orders from 10.0.0.1": present},
		},
		Field: "acls.deny read topic orders", Value: resource.Of(present),
	},
	{
		Name: "every kind of resource",
		Versions: []resource.Fields{{
			"acls.allow idempotentWrite cluster": present, "acls.allow write prefixed transactionalId tx-": present,
			`acls.allow read group "ünï \"code\""`: present,
		}},
		Field: "acls.allow idempotentWrite cluster",
	},
	{
		Name:     "its last grant is revoked by hand",
		Versions: []resource.Fields{{readOrders: present}},
		Field:    readOrders,
	},
	{
		Name: "quotas are changed, added and removed",
		Versions: []resource.Fields{
			{"quotas.producer_byte_rate": "10485760", "quotas.request_percentage": "12.5"},
			{"quotas.producer_byte_rate": "9007199254740992", "quotas.controller_mutation_rate": "0.0001", readOrders: present},
		},
		Field: "quotas.consumer_byte_rate", Value: resource.Of("1024"),
	},
}
