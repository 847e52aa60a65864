# yaml-language-server: $schema=../.topicsync/definitions.schema.json
kind: Topic
name: example
description: Rename this topic, or replace it with your own.
partitions: 3
# replicationFactor: 3   # omitted, the broker chooses
config:
  retention.ms: 7d
