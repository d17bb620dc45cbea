# MongoDB. `services: [mongo]` uses the x-sealrun part; `docker compose -f` uses the image.
services:
  mongo:
    image: mongo:8.0
    ports: ["127.0.0.1:27017:27017"]
    x-sealrun:
      title: MongoDB
      images: [mongo]
      series: "8.0"
      conda: [mongodb, pymongo]
      lacks: [mongosh, mongo]
      exports:
        MONGODB_URI: mongodb://${SERVICE_HOST}:${SERVICE_PORT}/test
      # It takes the official image's variables and arguments. With no shell to do that, it starts a replica set itself.
      entrypoint: |
        run_other_command mongod -- "$@"
        [ "$1" != mongod ] || shift
        [[ " $* " == *" --bind_ip"* ]] || set -- "$@" --bind_ip_all
        [[ " $* " == *" --port"* ]] || set -- "$@" --port "${SERVICE_PORT:-27017}"
        ask() { python -c "import os, pymongo; admin = pymongo.MongoClient('$1', directConnection=True).admin; $2"; }
        if [ ! -d /tmp/data ]; then
          mkdir /tmp/data
          if [ -n "$MONGO_INITDB_ROOT_USERNAME" ] || [ -d /docker-entrypoint-initdb.d ]; then
            mongod --dbpath /tmp/data --port 27099 --quiet &
            [ -z "$MONGO_INITDB_ROOT_USERNAME" ] || ask 127.0.0.1:27099 "admin.command('createUser',
              os.environ['MONGO_INITDB_ROOT_USERNAME'], pwd=os.environ['MONGO_INITDB_ROOT_PASSWORD'], roles=['root'])"
            run_init_scripts mongo --port 27099 --quiet "${MONGO_INITDB_DATABASE:-test}"
            kill $! && wait
          fi
          if [[ " $* " == *" --replSet"* && " $* " =~ --port[\ =]([0-9]+) ]]; then
            host=localhost:${BASH_REMATCH[1]}
            ask "$host" "admin.command('replSetInitiate', {'_id': admin.command('getCmdLineOpts')['parsed']
              ['replication']['replSet'], 'members': [{'_id': 0, 'host': '$host'}]})" &
          fi
        fi
        exec mongod --dbpath /tmp/data ${MONGO_INITDB_ROOT_USERNAME:+--auth} "$@"
