# yaml-language-server: $schema=.topicsync/config.schema.json
# topicsync's configuration. ${NAME} in a value is read from the environment.
repo:
  # The repository of definitions. A dot is the one that this file is in.
  url: .
  path: topics
  # For pull requests, use the repository on your forge instead:
  # url: https://github.com/acme/topics.git
  # token: ${GIT_TOKEN}

# forge:
#   type: gitea   # github, gitlab, gitea or none; inferred for github.com, gitlab.com and local paths

schedule: "@every 1m"

clusters:
  dev:
    kafka:
      brokers: [localhost:9092]
    # What a change made outside Git leads to: propose, revert or ignore.
    onDrift: propose
    # A change that would discard unread messages waits for their readers. With warn, it goes ahead.
    onUnread: block
