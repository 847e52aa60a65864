package resource

import (
	"slices"
	"strings"
)

// restartSettings holds the settings that Apache Kafka cannot take as a
// cluster-wide default, so that each broker reads them from its own file.
var restartSettings = needRestart(slices.Concat([]*Field{
	{Name: "auto.create.topics.enable", Type: Bool, Doc: "Whether asking for a missing topic creates it."},
	{Name: "default.replication.factor", Type: Integer, Range: &Range{1, 1<<15 - 1}, Doc: "Copies of a topic that is created without a number."},
	{Name: "delete.topic.enable", Type: Bool, Doc: "Whether topics can be deleted."},
	{Name: "log.cleaner.enable", Type: Bool, Discards: turnsOn, Doc: "Whether compaction runs."},
	{Name: "log.dir", Discards: dropsMember, Doc: "Folder for the partitions, unless log.dirs is set."},
	{Name: "log.dirs", Discards: dropsMember, Doc: "Folders for the partitions."},
	{Name: "log.retention.hours", Type: Integer, Range: int32From(-1), Discards: lowersLimit, Doc: "Retention, unless it is set in minutes or ms."},
	{Name: "log.retention.minutes", Type: Integer, Range: int32From(-1), Discards: lowersLimit, Doc: "Retention, unless it is set in ms."},
	{Name: "metadata.log.dir", Discards: dropsMember, Doc: "Folder for the cluster's metadata."},
	{Name: "num.partitions", Type: Integer, Range: int32From(1), Doc: "Partitions of a topic that is created without a number."},
	{Name: "offsets.retention.minutes", Type: Integer, Range: int32From(1), Discards: lowersLimit, Doc: "How long an idle group's offsets are kept."},
	{Name: "remote.log.metadata.manager.class.name", Discards: dropsMember, Doc: "Class that tracks what is in tiered storage."},
	{Name: "remote.log.storage.manager.class.name", Discards: dropsMember, Doc: "Class that reads and writes tiered storage."},
	{Name: "remote.log.storage.system.enable", Type: Bool, Discards: turnsOff, Doc: "Whether topics may use tiered storage."},
},
	named(Integer, `
		add.partitions.to.txn.retry.backoff.max.ms add.partitions.to.txn.retry.backoff.ms alter.log.dirs.replication.quota.window.num
		alter.log.dirs.replication.quota.window.size.seconds broker.heartbeat.interval.ms broker.session.timeout.ms connection.failed.authentication.delay.ms
		connections.max.idle.ms connections.max.reauth.ms controller.quorum.append.linger.ms controller.quorum.election.backoff.max.ms
		controller.quorum.election.timeout.ms controller.quorum.fetch.max.bytes controller.quorum.fetch.snapshot.max.bytes controller.quorum.fetch.timeout.ms
		controller.quorum.request.timeout.ms controller.quorum.retry.backoff.ms controller.quota.window.num controller.quota.window.size.seconds
		controller.socket.timeout.ms delegation.token.expiry.check.interval.ms delegation.token.expiry.time.ms delegation.token.max.lifetime.ms
		delete.records.purgatory.purge.interval.requests fetch.max.bytes fetch.purgatory.purge.interval.requests group.consumer.heartbeat.interval.ms
		group.consumer.max.assignment.interval.ms group.consumer.max.heartbeat.interval.ms group.consumer.max.session.timeout.ms group.consumer.max.size
		group.consumer.min.assignment.interval.ms group.consumer.min.heartbeat.interval.ms group.consumer.min.session.timeout.ms
		group.consumer.session.timeout.ms group.coordinator.append.linger.ms group.coordinator.background.threads group.coordinator.threads
		group.initial.rebalance.delay.ms group.max.session.timeout.ms group.max.size group.min.session.timeout.ms group.share.delivery.count.limit
		group.share.heartbeat.interval.ms group.share.max.assignment.interval.ms group.share.max.delivery.count.limit group.share.max.heartbeat.interval.ms
		group.share.max.partition.max.record.locks group.share.max.record.lock.duration.ms group.share.max.session.timeout.ms group.share.max.share.sessions
		group.share.max.size group.share.min.assignment.interval.ms group.share.min.delivery.count.limit group.share.min.heartbeat.interval.ms
		group.share.min.partition.max.record.locks group.share.min.record.lock.duration.ms group.share.min.session.timeout.ms
		group.share.partition.max.record.locks group.share.record.lock.duration.ms group.share.session.timeout.ms group.streams.heartbeat.interval.ms
		group.streams.initial.rebalance.delay.ms group.streams.max.assignment.interval.ms group.streams.max.heartbeat.interval.ms
		group.streams.max.session.timeout.ms group.streams.max.size group.streams.max.standby.replicas group.streams.min.assignment.interval.ms
		group.streams.min.heartbeat.interval.ms group.streams.min.session.timeout.ms group.streams.num.standby.replicas group.streams.session.timeout.ms
		initial.broker.registration.timeout.ms kafka.metrics.polling.interval.secs leader.imbalance.check.interval.seconds log.dir.failure.timeout.ms
		log.flush.offset.checkpoint.interval.ms log.flush.scheduler.interval.ms log.flush.start.offset.checkpoint.interval.ms log.retention.check.interval.ms
		log.roll.hours log.roll.jitter.hours max.incremental.fetch.session.cache.slots max.request.partition.size.limit
		metadata.log.max.record.bytes.between.snapshots metadata.log.max.snapshot.interval.ms metadata.log.segment.bytes metadata.log.segment.ms
		metadata.max.idle.interval.ms metadata.max.retention.bytes metadata.max.retention.ms metrics.num.samples metrics.sample.window.ms
		num.replica.alter.log.dirs.threads offset.metadata.max.bytes offsets.commit.timeout.ms offsets.load.buffer.size offsets.retention.check.interval.ms
		offsets.topic.compression.codec offsets.topic.num.partitions offsets.topic.replication.factor offsets.topic.segment.bytes
		producer.purgatory.purge.interval.requests queued.max.request.bytes queued.max.requests quota.window.num quota.window.size.seconds
		remote.log.manager.copy.quota.window.num remote.log.manager.copy.quota.window.size.seconds remote.log.manager.fetch.quota.window.num
		remote.log.manager.fetch.quota.window.size.seconds remote.log.manager.task.interval.ms remote.log.manager.thread.pool.size
		remote.log.metadata.custom.metadata.max.bytes remote.log.reader.max.pending.tasks replica.fetch.backoff.ms replica.fetch.max.bytes
		replica.fetch.min.bytes replica.fetch.response.max.bytes replica.fetch.wait.max.ms replica.high.watermark.checkpoint.interval.ms
		replica.lag.time.max.ms replica.socket.receive.buffer.bytes replica.socket.timeout.ms replication.quota.window.num
		replication.quota.window.size.seconds request.timeout.ms sasl.kerberos.min.time.before.relogin sasl.login.connect.timeout.ms
		sasl.login.read.timeout.ms sasl.login.refresh.buffer.seconds sasl.login.refresh.min.period.seconds sasl.login.retry.backoff.max.ms
		sasl.login.retry.backoff.ms sasl.oauthbearer.assertion.claim.exp.seconds sasl.oauthbearer.assertion.claim.nbf.seconds
		sasl.oauthbearer.clock.skew.seconds sasl.oauthbearer.jwks.endpoint.refresh.ms sasl.oauthbearer.jwks.endpoint.retry.backoff.max.ms
		sasl.oauthbearer.jwks.endpoint.retry.backoff.ms sasl.server.max.receive.size share.coordinator.append.linger.ms share.coordinator.load.buffer.size
		share.coordinator.snapshot.update.records.per.snapshot share.coordinator.state.topic.compression.codec share.coordinator.state.topic.min.isr
		share.coordinator.state.topic.num.partitions share.coordinator.state.topic.replication.factor share.coordinator.state.topic.segment.bytes
		share.coordinator.threads share.coordinator.write.timeout.ms share.fetch.purgatory.purge.interval.requests socket.connection.setup.timeout.max.ms
		socket.connection.setup.timeout.ms socket.listen.backlog.size socket.receive.buffer.bytes socket.request.max.bytes socket.send.buffer.bytes
		telemetry.max.bytes transaction.abort.timed.out.transaction.cleanup.interval.ms transaction.max.timeout.ms
		transaction.remove.expired.transaction.cleanup.interval.ms transaction.state.log.load.buffer.size transaction.state.log.min.isr
		transaction.state.log.num.partitions transaction.state.log.replication.factor transaction.state.log.segment.bytes transactional.id.expiration.ms`),
	named(Bool, `
		auto.leader.rebalance.enable controlled.shutdown.enable controller.quorum.auto.join.enable
		sasl.oauthbearer.assertion.claim.jti.include ssl.allow.dn.changes ssl.allow.san.changes transaction.two.phase.commit.enable`),
	named(Decimal, `
		sasl.kerberos.ticket.renew.jitter sasl.kerberos.ticket.renew.window.factor sasl.login.refresh.window.factor sasl.login.refresh.window.jitter`),
	named(Text, `
		alter.config.policy.class.name authorizer.class.name client.quota.callback.class config.providers controller.listener.names
		controller.quorum.bootstrap.servers controller.quorum.voters create.topic.policy.class.name early.start.listeners group.consumer.assignors
		group.consumer.migration.policy group.coordinator.rebalance.protocols group.share.assignors inter.broker.listener.name inter.broker.protocol.version
		kafka.metrics.reporters listener.security.protocol.map log.message.format.version metrics.recording.level
		principal.builder.class remote.log.metadata.manager.class.path remote.log.metadata.manager.impl.prefix
		remote.log.metadata.manager.listener.name remote.log.storage.manager.class.path
		remote.log.storage.manager.impl.prefix replica.selector.class sasl.client.callback.handler.class sasl.enabled.mechanisms sasl.kerberos.kinit.cmd
		sasl.kerberos.principal.to.local.rules sasl.kerberos.service.name sasl.login.callback.handler.class sasl.login.class
		sasl.mechanism.controller.protocol sasl.mechanism.inter.broker.protocol sasl.oauthbearer.assertion.algorithm sasl.oauthbearer.assertion.claim.aud
		sasl.oauthbearer.assertion.claim.iss sasl.oauthbearer.assertion.claim.sub sasl.oauthbearer.assertion.file sasl.oauthbearer.assertion.private.key.file
		sasl.oauthbearer.assertion.template.file sasl.oauthbearer.client.credentials.client.id sasl.oauthbearer.expected.audience
		sasl.oauthbearer.expected.issuer sasl.oauthbearer.jwks.endpoint.url sasl.oauthbearer.jwt.retriever.class sasl.oauthbearer.jwt.validator.class
		sasl.oauthbearer.scope sasl.oauthbearer.scope.claim.name sasl.oauthbearer.sub.claim.name sasl.oauthbearer.token.endpoint.url
		sasl.server.callback.handler.class security.inter.broker.protocol security.providers ssl.cipher.suites ssl.client.auth ssl.enabled.protocols
		ssl.endpoint.identification.algorithm ssl.engine.factory.class ssl.keymanager.algorithm ssl.keystore.location ssl.keystore.type
		ssl.principal.mapping.rules ssl.protocol ssl.provider ssl.secure.random.implementation ssl.trustmanager.algorithm ssl.truststore.location
		ssl.truststore.type`),
))

// named describes settings by their type alone. A whole number takes the unit that its name ends in.
func named(t Type, names string) (fields []*Field) {
	for name := range strings.FieldsSeq(names) {
		field := &Field{Name: name, Type: t}
		if unit := unitInName(name); t == Integer && unit != Text {
			field.Type = unit
		}
		fields = append(fields, field)
	}
	return fields
}

func needRestart(fields []*Field) []*Field {
	for _, field := range fields {
		field.Intrinsic, field.Doc = true, strings.TrimSpace(field.Doc+" Needs a restart.")
	}
	return fields
}
