# Redis. `services: [redis]` uses the x-sealrun part; `docker compose -f` uses the image.
services:
  redis:
    image: redis:8
    ports: ["127.0.0.1:6379:6379"]
    healthcheck:
      test: redis-cli -p "$${SERVICE_PORT:-6379}" ping
      interval: 1s
    x-sealrun:
      title: Redis
      images: [redis, cimg/redis]
      series: "8"
      packages: [redis-server]
      conda: [redis-server]
      exports:
        REDIS_URL: redis://${SERVICE_HOST}:${SERVICE_PORT}/0
      # It takes the official image's arguments. Valkey's preset uses it too.
      entrypoint: |
        cd /tmp
        run_other_command redis-server valkey-server -- "$@"
        case $1 in redis-server | valkey-server) shift ;; esac
        server=("$(command -v valkey-server || echo redis-server)")
        case ${1:--} in -*) ;; *) server+=("$1") && shift ;; esac
        [[ $image != *bitnami* || -z $REDIS_PASSWORD ]] || set -- --requirepass "$REDIS_PASSWORD" "$@"
        exec "${server[@]}" --protected-mode no ${SERVICE_PORT:+--port "$SERVICE_PORT"} "$@" --dir /tmp
