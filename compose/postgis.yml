# PostGIS on PostgreSQL. `services: [postgis]` uses the x-sealrun part; `docker compose -f` uses the image.
services:
  postgis:
    image: postgis/postgis:17-3.5
    environment:
      POSTGRES_USER: postgres
      POSTGRES_PASSWORD: postgres
      POSTGRES_DB: postgres
    ports: ["127.0.0.1:5432:5432"]
    x-sealrun:
      title: PostGIS on PostgreSQL
      like: postgres
      images: [postgis/postgis]
      latest: "17"
      packages: [postgresql, postgresql-17-postgis-3, postgresql-17-postgis-3-scripts]
      conda: [postgresql, postgis]
