# The .deb and .rpm. dist.sh runs nfpm in a folder laid out like the Linux archive.
name: topicsync
arch: ${GOARCH}
version: ${PACKAGE_VERSION}
version_schema: none
release: "1"
section: admin
priority: optional
maintainer: ${MAINTAINER}
license: Apache-2.0
description: |-
  GitOps controller for Kafka and Pulsar topics
  Keeps brokers in step with a Git repository, and opens pull requests that
  record changes made by hand.
umask: 0o022

recommends: [git]
overrides:
  deb:
    depends: [ca-certificates, passwd]
    recommends: [git, procps]
  rpm:
    depends: [ca-certificates, /usr/sbin/useradd]
rpm:
  buildhost: localhost

scripts:
  postinstall: deploy/package/postinstall.sh
  preremove: deploy/package/preremove.sh
  postremove: deploy/package/postremove.sh

contents:
  - {src: topicsync, dst: /usr/bin/topicsync}
  - {src: deploy/systemd/*, dst: /usr/lib/systemd/system/}

  - {dst: /etc/topicsync, type: dir}
  - {src: deploy/package/topicsync.yaml, dst: /etc/topicsync/topicsync.yaml, type: config|noreplace}
  - {src: deploy/package/topicsync.env, dst: /etc/topicsync/topicsync.env, type: config|noreplace, file_info: {mode: 0o600}}

  - {src: completions/topicsync.bash, dst: /usr/share/bash-completion/completions/topicsync}
  - {src: completions/topicsync.fish, dst: /usr/share/fish/vendor_completions.d/topicsync.fish}
  - {src: completions/topicsync.zsh, dst: /usr/share/zsh/vendor-completions/_topicsync, packager: deb}
  - {src: completions/topicsync.zsh, dst: /usr/share/zsh/site-functions/_topicsync, packager: rpm}

  - {dst: /usr/share/topicsync, type: dir}
  - {src: deploy/prometheus/alerts.yaml, dst: /usr/share/topicsync/alerts.yaml}
  - {src: deploy/grafana/dashboard.json, dst: /usr/share/topicsync/dashboard.json}

  - {dst: /usr/share/doc/topicsync, type: dir}
  - {src: README.md, dst: /usr/share/doc/topicsync/README.md}
  - {src: docs, dst: /usr/share/doc/topicsync/docs, type: tree}
  - {src: LICENSE, dst: /usr/share/doc/topicsync/copyright, packager: deb}
  - {src: LICENSE, dst: /usr/share/licenses/topicsync/LICENSE, type: license, packager: rpm}
