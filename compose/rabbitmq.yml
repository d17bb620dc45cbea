# RabbitMQ. `services: [rabbitmq]` uses the x-sealrun part; `docker compose -f` uses the image.
services:
  rabbitmq:
    image: rabbitmq:4
    ports: ["127.0.0.1:5672:5672"]
    x-sealrun:
      title: RabbitMQ
      images: [rabbitmq]
      series: "4"
      packages: [rabbitmq-server]
      # Debian's wrappers of these run only for root.
      lacks: [rabbitmqctl, rabbitmq-diagnostics]
      exports:
        AMQP_URL: amqp://guest:guest@${SERVICE_HOST}:${SERVICE_PORT}/
      entrypoint: |
        PATH=/usr/lib/rabbitmq/bin:$PATH
        run_other_command rabbitmq-server -- "$@"
        export RABBITMQ_MNESIA_BASE=/tmp/data RABBITMQ_LOGS=- RABBITMQ_LOG_BASE=/tmp RABBITMQ_NODENAME=rabbit@localhost
        export RABBITMQ_ENABLED_PLUGINS_FILE=/tmp/plugins RABBITMQ_CONFIG_FILE=/tmp/rabbitmq.conf
        [[ $image == *management* ]] && echo '[rabbitmq_management].' > /tmp/plugins || echo '[].' > /tmp/plugins
        printf '%s\n' 'loopback_users.guest = false' "listeners.tcp.default = ${SERVICE_PORT:-5672}" > /tmp/rabbitmq.conf
        [ ! -f /etc/rabbitmq/rabbitmq.conf ] || cat /etc/rabbitmq/rabbitmq.conf >> /tmp/rabbitmq.conf
        exec rabbitmq-server
