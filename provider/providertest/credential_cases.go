package providertest

import "topicsync/reconcile/resource"

var credentialCases = []Case{
	{
		Name: "the password is set again, and the mechanism changes",
		Versions: []resource.Fields{
			{"mechanism": "SCRAM-SHA-512", "version": "1"},
			{"mechanism": "SCRAM-SHA-512", "version": "2"},
			{"mechanism": "SCRAM-SHA-256", "version": "2"},
			{"mechanism": "SCRAM-SHA-512", "version": "3"},
		},
		Field: resource.PasswordVersion, Value: resource.Of("a password of someone's own"), Rewritten: []string{resource.PasswordVersion},
	},
	{
		Name:     "it is deleted by hand",
		Versions: []resource.Fields{{"mechanism": "SCRAM-SHA-256", "version": "1"}},
		Field:    resource.Exists, Value: resource.Absent, Rewritten: []string{resource.PasswordVersion},
	},
}
