# PostgreSQL. `services: [postgres]` uses the x-sealrun part; `docker compose -f` uses the image.
services:
  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: postgres
      POSTGRES_PASSWORD: postgres
      POSTGRES_DB: postgres
    ports: ["127.0.0.1:5432:5432"]
    healthcheck:
      test: pg_isready -h 127.0.0.1 -p "$${SERVICE_PORT:-5432}"
      interval: 1s
    x-sealrun:
      description: Debian's PostgreSQL 17
      images: [postgres]
      packages: [postgresql]
      exports:
        DATABASE_URL: postgresql://${POSTGRES_USER}:${POSTGRES_PASSWORD}@${SERVICE_HOST}:${SERVICE_PORT}/${POSTGRES_DB}
        PGHOST: ${SERVICE_HOST}
        PGPORT: ${SERVICE_PORT}
        PGUSER: ${POSTGRES_USER}
        PGPASSWORD: ${POSTGRES_PASSWORD}
        PGDATABASE: ${POSTGRES_DB}
      # It takes the official image's variables and arguments.
      entrypoint: |
        PATH=$(echo /usr/lib/postgresql/*/bin):$PATH
        export PGDATA=/tmp/data PGPORT=${SERVICE_PORT:-${PGPORT:-5432}}
        user=${POSTGRES_USER:-postgres}
        database=${POSTGRES_DB:-$user}
        method=trust
        [ -z "$POSTGRES_PASSWORD" ] || method=scram-sha-256
        mkdir /run/postgresql
        echo "${POSTGRES_PASSWORD:-unused}" > /tmp/password
        eval 'initdb --no-sync --locale=en_US.UTF-8 --username="$user" --pwfile=/tmp/password --auth-local=trust' \
          '--auth-host="${POSTGRES_HOST_AUTH_METHOD:-$method}"' "$POSTGRES_INITDB_ARGS"
        if [ "$database" != postgres ]; then
          echo "CREATE DATABASE \"$database\"" | postgres --single -F postgres > /dev/null
        fi
        [ "$1" != postgres ] || shift
        exec postgres -F "$@"
