# Valkey. `services: [valkey]` uses the x-sealrun part; `docker compose -f` uses the image.
services:
  valkey:
    image: valkey/valkey:8
    ports: ["127.0.0.1:6379:6379"]
    x-sealrun:
      title: Valkey
      like: redis
      images: [valkey/valkey]
      series: "8"
      latest: "9"
      packages: [valkey-server, redis-tools]
      conda: [valkey-server]
