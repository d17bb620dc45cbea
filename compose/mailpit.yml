# Mailpit. `services: [mailpit]` uses the x-sealrun part; `docker compose -f` uses the image.
services:
  mailpit:
    image: axllent/mailpit:v1.30
    ports: ["127.0.0.1:1025:1025"]
    x-sealrun:
      title: Mailpit
      images: [axllent/mailpit]
      series: "1"
      conda: [mailpit]
      lacks: [/mailpit]
      exports:
        SMTP_HOST: ${SERVICE_HOST}
        SMTP_PORT: ${SERVICE_PORT}
      entrypoint: |
        export MP_DATABASE=/tmp/mailpit.db
        exec mailpit ${SERVICE_PORT:+--smtp "0.0.0.0:$SERVICE_PORT"} "$@"
