# Example rules. Copy those that you want into the folder of your definitions.
kind: Rule
name: naming
match: kind == "Topic"
require: name.matches("^[a-z][a-z0-9-]*([.][a-z0-9-]+)+$")
message: Name a topic after its team and subject, in lower case, such as billing.invoices.
severity: warning
---
kind: Rule
name: replicated
match: kind == "Topic" && cluster == "prod"
require: replicationFactor != null && replicationFactor >= 3
message: "Production topics need replicationFactor: 3 or more."
---
kind: Rule
name: partition-cap
match: kind == "Topic" && partitions != null
require: partitions <= 100
message: Partitions cannot be taken away again, so a topic has at most 100.
---
kind: Rule
name: no-wildcard-grants
match: kind == "Principal"
require: acls.all(a, a.deny || (a.name != "*" && a.operation != "all" && name != "User:*"))
message: Grant named operations, on a name or a prefix, to a named user.
---
kind: Rule
name: gentle-retention-cuts
match: kind == "Topic" && before != null && after.config["retention.ms"] != -1
require: >-
  before.config["retention.ms"] == -1 ? after.config["retention.ms"] >= millis("30d") : after.config["retention.ms"] >= before.config["retention.ms"] / 2
message: Cut retention by at most half at a time, or from for ever to no less than 30d.
