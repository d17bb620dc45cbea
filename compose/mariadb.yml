# MariaDB. `services: [mariadb]` uses the x-sealrun part; `docker compose -f` uses the image.
services:
  mariadb:
    image: mariadb:11.8
    environment:
      MYSQL_ROOT_PASSWORD: root
      MYSQL_DATABASE: test
    ports: ["127.0.0.1:3306:3306"]
    x-sealrun:
      description: Debian's MariaDB 11.8
      images: [mariadb]
      packages: [mariadb-server]
      exports:
        DATABASE_URL: mysql://root:${MYSQL_ROOT_PASSWORD}@${SERVICE_HOST}:${SERVICE_PORT}/${MYSQL_DATABASE}
      # It takes the official image's variables and arguments.
      entrypoint: |
        database=${MARIADB_DATABASE:-${MYSQL_DATABASE:-test}}
        user=${MARIADB_USER:-$MYSQL_USER}
        mkdir /run/mysqld
        mariadb-install-db --no-defaults --datadir=/tmp/data --skip-test-db --auth-root-authentication-method=normal
        {
          echo "CREATE DATABASE \`$database\`;"
          echo "ALTER USER root@localhost IDENTIFIED BY '${MARIADB_ROOT_PASSWORD:-$MYSQL_ROOT_PASSWORD}';"
          echo "DROP USER IF EXISTS root@'127.0.0.1', root@'::1', root@sealrun;"
          [ -z "$user" ] ||
            echo "GRANT ALL ON \`$database\`.* TO '$user'@'%' IDENTIFIED BY '${MARIADB_PASSWORD:-$MYSQL_PASSWORD}';"
        } > /tmp/init.sql
        case $1 in mariadbd | mysqld) shift ;; esac
        exec mariadbd --no-defaults --datadir=/tmp/data --init-file=/tmp/init.sql --port="${SERVICE_PORT:-3306}" "$@"
