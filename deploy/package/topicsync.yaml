# topicsync's configuration. Every key: /usr/share/doc/topicsync/docs/reference/keys.md
#
# Check it:  sudo -u topicsync topicsync doctor
# Apply it:  sudo systemctl reload topicsync
#
# Everyone can read this file, so keep each secret in a file of its own:
#   sudo install -m 640 -g topicsync /dev/null /etc/topicsync/git-token
#   sudoedit /etc/topicsync/git-token

repo:
  url: https://git.example.com/acme/topics.git
  # path: topics
  # tokenFile: /etc/topicsync/git-token

forge:
  type: gitea   # or github or gitlab; with none, branches are the review

schedule: "@every 1m"

# The status page, /metrics and the health checks.
listen: 127.0.0.1:8642

clusters:
  prod:
    kafka:
      brokers: [kafka-1.example.com:9092]
      # tls:
      #   caFile: /etc/topicsync/kafka-ca.pem
      # sasl:
      #   mechanism: scram-sha-512
      #   username: topicsync
      #   passwordFile: /etc/topicsync/kafka-password
    onDrift: propose   # or revert or ignore
