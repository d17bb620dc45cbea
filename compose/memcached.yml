# Memcached. `services: [memcached]` uses the x-sealrun part; `docker compose -f` uses the image.
services:
  memcached:
    image: memcached:1.6
    ports: ["127.0.0.1:11211:11211"]
    x-sealrun:
      title: Memcached
      images: [memcached]
      series: "1.6"
      packages: [memcached]
      exports:
        MEMCACHED_URL: ${SERVICE_HOST}:${SERVICE_PORT}
      entrypoint: |
        run_other_command memcached -- "$@"
        [ "$1" != memcached ] || shift
        exec memcached -v -p "${SERVICE_PORT:-11211}" "$@"
