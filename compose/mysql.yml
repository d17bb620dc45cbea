# MySQL. `services: [mysql]` uses the x-sealrun part; `docker compose -f` uses the image.
services:
  mysql:
    image: mysql:8.4
    environment:
      MYSQL_ROOT_PASSWORD: root
      MYSQL_DATABASE: test
    ports: ["127.0.0.1:3306:3306"]
    x-sealrun:
      title: MySQL
      like: mariadb
      images: [mysql, cimg/mysql]
      series: "8.4"
      latest: "9"
      packages: []
      conda: [mysql-server, mysql-client]
