# A disposable Docker engine for untrusted work. docs/engines.md says how to use it.
name: sealrun-engine
services:
  engine:
    build:
      context: engine
      args:
        BASE: ${SEALRUN_ENGINE_BASE:-debian:trixie-slim}
        PACKAGES: ${SEALRUN_ENGINE_PACKAGES:-}
    environment:
      ENGINE: ${SEALRUN_ENGINE_KIND:-docker}
      OPTIONS: ${SEALRUN_ENGINE_OPTIONS:-}
    init: true
    # What a nested engine needs, short of `privileged`.
    cap_add: [SYS_ADMIN, NET_ADMIN, SYS_PTRACE]
    security_opt: [seccomp=unconfined, apparmor=unconfined, systempaths=unconfined]
    cgroup: private
    ulimits:
      nofile: 20000
    tmpfs: ["/run:exec"]
    ports: ["127.0.0.1:${SEALRUN_ENGINE_PORT:-23760}:2376"]
    volumes: ["data:/var/lib/engine"]
    healthcheck:
      test: [CMD, docker, version]
      interval: 1s
      retries: 90
volumes:
  data:
