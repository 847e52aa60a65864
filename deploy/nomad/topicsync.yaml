# Nomad renders this file as a template, and sets the variables.
repo:
  url: https://git.example.com/acme/topics.git
  tokenFile: ${NOMAD_SECRETS_DIR}/git-token
forge:
  type: gitea
cacheDir: ${NOMAD_ALLOC_DIR}/data/topicsync
listen: 0.0.0.0:8642
clusters:
  prod:
    kafka:
      brokers: [kafka-1.example.com:9092]
