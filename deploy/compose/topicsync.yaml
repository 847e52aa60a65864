repo:
  url: http://gitea:3000/demo/topics.git
  path: topics
  tokenFile: /secrets/token
forge:
  type: gitea
schedule: "@every 10s"
listen: 0.0.0.0:8642
clusters:
  dev:
    kafka:
      brokers: [kafka:19092]
