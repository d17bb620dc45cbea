# pgvector on PostgreSQL. `services: [pgvector]` uses the x-sealrun part; `docker compose -f` uses the image.
services:
  pgvector:
    image: pgvector/pgvector:pg17
    environment:
      POSTGRES_USER: postgres
      POSTGRES_PASSWORD: postgres
      POSTGRES_DB: postgres
    ports: ["127.0.0.1:5432:5432"]
    x-sealrun:
      title: pgvector on PostgreSQL
      like: postgres
      images: [pgvector/pgvector, ankane/pgvector]
      latest: "15"
      packages: [postgresql, postgresql-17-pgvector]
      conda: [postgresql, pgvector]
