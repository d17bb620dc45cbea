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
      title: PostgreSQL
      images: [postgres, cimg/postgres]
      series: "17"
      latest: "18"
      packages: [postgresql]
      conda: [postgresql]
      exports:
        DATABASE_URL: postgresql://${POSTGRES_USER}:${POSTGRES_PASSWORD}@${SERVICE_HOST}:${SERVICE_PORT}/${POSTGRES_DB}
        PGHOST: ${SERVICE_HOST}
        PGPORT: ${SERVICE_PORT}
        PGUSER: ${POSTGRES_USER}
        PGPASSWORD: ${POSTGRES_PASSWORD}
        PGDATABASE: ${POSTGRES_DB}
      # It takes the official image's variables, arguments and init scripts.
      entrypoint: |
        PATH=$PATH:$(echo /usr/lib/postgresql/*/bin)
        run_other_command postgres -- "$@"
        [ "$1" != postgres ] || shift
        export PGDATA=/tmp/data PGPORT=${SERVICE_PORT:-${PGPORT:-5432}} POSTGRES_USER=${POSTGRES_USER:-postgres}
        export POSTGRES_DB=${POSTGRES_DB:-$POSTGRES_USER}
        unset PGHOST PGHOSTADDR
        mkdir -p /run/postgresql
        docker_process_sql() { psql -v ON_ERROR_STOP=1 -qwX -U "$POSTGRES_USER" -d "$POSTGRES_DB" "$@"; }
        if [ ! -d $PGDATA ]; then
          method=${POSTGRES_HOST_AUTH_METHOD:-${POSTGRES_PASSWORD:+md5}}
          need_password "$method" "POSTGRES_PASSWORD, or POSTGRES_HOST_AUTH_METHOD=trust"
          echo "${POSTGRES_PASSWORD:-unused}" > /tmp/password
          # The image trusts its own programs on loopback, where all clients come from here. So they get the password.
          (umask 077 && echo "*:*:*:*:$(sed 's/[:\\]/\\&/g' /tmp/password)" > /tmp/.pgpass)
          # Alpine's C library sorts by bytes.
          [[ $image == *alpine* ]] && locale=C.UTF-8 || locale=en_US.UTF-8
          eval 'LC_ALL=$locale initdb -N -U "$POSTGRES_USER" --pwfile=/tmp/password' "$POSTGRES_INITDB_ARGS"
          {
            printf 'local %s all trust\n' all replication
            printf "host %s all all ${method:-trust}\n" all replication
          } > $PGDATA/pg_hba.conf
          printf '%s\n' "listen_addresses = '*'" "fsync = off" "unix_socket_directories = '/run/postgresql,/tmp'" \
            >> $PGDATA/postgresql.conf
          pg_ctl -w -o "$([ $# = 0 ] || printf '%q ' "$@") -c listen_addresses= -p $PGPORT" start
          [ "$POSTGRES_DB" = postgres ] || createdb -U "$POSTGRES_USER" -- "$POSTGRES_DB"
          case $image in *postgis*)
            createdb -U "$POSTGRES_USER" template_postgis
            for database in template_postgis "$POSTGRES_DB"; do
              printf 'CREATE EXTENSION IF NOT EXISTS %s;' postgis postgis_topology fuzzystrmatch |
                docker_process_sql -d "$database"
            done
          esac
          run_init_scripts docker_process_sql
          pg_ctl -w -m fast stop
          echo "PostgreSQL init process complete; ready for start up."
        fi
        exec postgres "$@"
