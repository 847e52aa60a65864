# topicsync with a Kafka and a Gitea of its own, to try it. See docs/install.md.
# Kafka has no authentication, so every port is published on loopback only.
name: topicsync

services:
  kafka:
    image: apache/kafka:4.3.1
    ports: ["127.0.0.1:9092:9092"]
    volumes: [kafka:/var/lib/kafka/data]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_LISTENERS: HOST://:9092,NETWORK://:19092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://localhost:9092,NETWORK://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,NETWORK:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: NETWORK
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-cluster.sh, cluster-id, --bootstrap-server, "kafka:19092"]
      interval: 15s
      timeout: 30s
      start_period: 2m

  gitea:
    image: &gitea gitea/gitea:1.25.5
    ports: ["127.0.0.1:3000:3000"]
    volumes: [gitea:/data]
    environment:
      GITEA__security__INSTALL_LOCK: "true"
      GITEA__database__DB_TYPE: sqlite3
      GITEA__server__ROOT_URL: http://localhost:3000/
      GITEA__server__DISABLE_SSH: "true"
      GITEA__service__DISABLE_REGISTRATION: "true"
    healthcheck:
      test: [CMD, curl, -fsS, "http://localhost:3000/api/healthz"]
      interval: 5s
      start_period: 1m

  setup:
    image: *gitea
    entrypoint: []
    command: [bash, /setup.sh, "http://gitea:3000", /secrets]
    volumes:
      - ./setup.sh:/setup.sh:ro
      - gitea:/data
      - secrets:/secrets
    depends_on:
      gitea: {condition: service_healthy}

  topicsync:
    build: ../..
    ports: ["127.0.0.1:8642:8642"]
    volumes:
      - ./topicsync.yaml:/etc/topicsync/topicsync.yaml:ro
      - secrets:/secrets:ro
      - cache:/var/cache/topicsync
    depends_on:
      kafka: {condition: service_healthy}
      setup: {condition: service_completed_successfully}
    healthcheck:
      test: [CMD, wget, -qO-, "http://127.0.0.1:8642/healthz"]
    stop_grace_period: 90s
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  kafka:
  gitea:
  secrets:
  cache:
