# Redis. `services: [redis]` uses the x-sealrun part; `docker compose -f` uses the image.
services:
  redis:
    image: redis:8
    ports: ["127.0.0.1:6379:6379"]
    healthcheck:
      test: redis-cli -p "$${SERVICE_PORT:-6379}" ping
      interval: 1s
    x-sealrun:
      description: Debian's Redis 8
      images: [redis]
      packages: [redis-server]
      exports:
        REDIS_URL: redis://${SERVICE_HOST}:${SERVICE_PORT}/0
      # It takes the official image's arguments.
      entrypoint: |
        cd /tmp
        [ "$1" != redis-server ] || shift
        case ${1:--} in -*) exec redis-server --port "${SERVICE_PORT:-6379}" --save "" "$@" ;; esac
        exec "$@"
