package config

import (
	"strings"

	"topicsync/reconcile/resource"
)

func (r *reader) resolveRoll(key string, roll *Roll) {
	if !r.written(key) {
		return
	}
	if len(roll.Command) == 0 || roll.Command[0] == "" {
		r.refuse(key+".command", " is missing. Name the program that restarts a broker, such as [/usr/local/bin/roll-broker]")
	} else if strings.Contains(roll.Command[0], "/") {
		roll.Command[0] = r.absolute(roll.Command[0])
	}
	if len(roll.Keys) == 0 {
		r.refuse(key+".keys", " is missing. List the settings that the command may change, such as [default.replication.factor]")
	}
	for _, setting := range roll.Keys {
		field := resource.ConfigPrefix + setting
		if reason := resource.BrokerConfig.Refuses(field); reason != "" {
			r.refuse(key+".keys", ": %s %s", setting, reason)
		} else if strings.ContainsAny(setting, "*?") {
			r.refuse(key+".keys", ": %q is a pattern. List each setting by its name", setting)
		}
	}
	if roll.Timeout == 0 {
		r.refuse(key+".timeout", " must be above zero, such as 10m")
	}
}
