# MariaDB. `services: [mariadb]` uses the x-sealrun part; `docker compose -f` uses the image.
services:
  mariadb:
    image: mariadb:11.8
    environment:
      MYSQL_ROOT_PASSWORD: root
      MYSQL_DATABASE: test
    ports: ["127.0.0.1:3306:3306"]
    x-sealrun:
      title: MariaDB
      images: [mariadb, cimg/mariadb]
      series: "11.8"
      latest: "12"
      packages: [mariadb-server, mariadb-client-compat]
      lacks: [healthcheck.sh]
      exports:
        DATABASE_URL: mysql://root:${MYSQL_ROOT_PASSWORD}@${SERVICE_HOST}:${SERVICE_PORT}/${MYSQL_DATABASE}
      # It takes the official images' variables, arguments and init scripts. MySQL's preset uses it too.
      entrypoint: |
        run_other_command mariadbd mysqld -- "$@"
        case $1 in mariadbd | mysqld) shift ;; esac
        for name in DATABASE USER PASSWORD ROOT_PASSWORD; do
          own=MARIADB_$name && [ -z "${!own}" ] || export "MYSQL_$name=${!own}"
        done
        server=$(command -v mariadbd) && socket=/run/mysqld/mysqld.sock || server=mysqld socket=/tmp/mysql.sock
        mkdir -p /run/mysqld
        printf '%s\n' '[mysqld]' datadir=/tmp/data socket=$socket pid-file=/tmp/server.pid skip-name-resolve \
          "port=${SERVICE_PORT:-${MYSQL_TCP_PORT:-3306}}" loose-mysqlx=0 secure-file-priv=/tmp > /tmp/my.cnf
        # conda-forge builds MySQL with another default than its makers do.
        [[ $server != mysqld || $image == *mysql:5* ]] || echo character-set-server=utf8mb4 >> /tmp/my.cnf
        [ ! -d /etc/mysql/conf.d ] || echo '!includedir /etc/mysql/conf.d' >> /tmp/my.cnf
        start=("$server" --defaults-file=/tmp/my.cnf "$@")
        docker_process_sql() { MYSQL_PWD=$password mysql --no-defaults -h localhost -S $socket --protocol=socket -uroot "$@"; }
        quoted() { local text=${1//\\/\\\\} && printf "'%s'" "${text//\'/\'\'}"; }
        if [ ! -d /tmp/data ]; then
          waived=$MYSQL_ALLOW_EMPTY_PASSWORD$MARIADB_ALLOW_EMPTY_ROOT_PASSWORD
          random=$MYSQL_RANDOM_ROOT_PASSWORD$MARIADB_RANDOM_ROOT_PASSWORD
          need_password "$MYSQL_ROOT_PASSWORD$waived$random" "MYSQL_ROOT_PASSWORD, or MYSQL_ALLOW_EMPTY_PASSWORD"
          [ -z "$random" ] || export MYSQL_ROOT_PASSWORD=$SRANDOM$SRANDOM
          if [ "$server" = mysqld ]; then
            "${start[@]}" --initialize-insecure --default-time-zone=SYSTEM
          else
            mariadb-install-db --no-defaults --datadir=/tmp/data --skip-test-db --auth-root-authentication-method=normal
          fi
          "${start[@]}" --skip-networking --default-time-zone=SYSTEM &
          password=
          until docker_process_sql -e 'SELECT 1' &> /dev/null; do kill -0 $! && sleep 0.2 || exit 1; done
          zones=$(command -v mariadb-tzinfo-to-sql mysql_tzinfo_to_sql | head -n 1) || true
          [ -n "$MYSQL_INITDB_SKIP_TZINFO$MARIADB_INITDB_SKIP_TZINFO" ] ||
            "$zones" /usr/share/zoneinfo 2> /dev/null | docker_process_sql mysql
          {
            echo "DROP USER IF EXISTS root@'127.0.0.1', root@'::1', root@sealrun;"
            echo "CREATE USER root@'%' IDENTIFIED BY $(quoted "$MYSQL_ROOT_PASSWORD");"
            echo "GRANT ALL ON *.* TO root@'%' WITH GRANT OPTION;"
            [ -z "$MYSQL_DATABASE" ] || echo "CREATE DATABASE IF NOT EXISTS \`$MYSQL_DATABASE\`;"
            if [ -n "$MYSQL_USER" ] && [[ -n $MYSQL_PASSWORD || -z $image ]] && [ "$MYSQL_USER" != root ]; then
              echo "CREATE USER $(quoted "$MYSQL_USER")@'%' IDENTIFIED BY $(quoted "$MYSQL_PASSWORD");"
              [ -z "$MYSQL_DATABASE" ] || echo "GRANT ALL ON \`$MYSQL_DATABASE\`.* TO $(quoted "$MYSQL_USER")@'%';"
              # As a preset, it lets a test runner make databases of its own.
              [ -n "$image" ] || echo "GRANT ALL ON *.* TO $(quoted "$MYSQL_USER")@'%';"
            fi
            echo "ALTER USER root@localhost IDENTIFIED BY $(quoted "$MYSQL_ROOT_PASSWORD");"
          } | docker_process_sql
          password=$MYSQL_ROOT_PASSWORD
          run_init_scripts docker_process_sql ${MYSQL_DATABASE:+"$MYSQL_DATABASE"}
          kill "$(< /tmp/server.pid)" && wait
        fi
        exec "${start[@]}"
