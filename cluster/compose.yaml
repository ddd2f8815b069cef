# export CORPUS=/path/to/corpus
# docker compose -f cluster/compose.yaml build
# docker compose -f cluster/compose.yaml run --rm score
# No port is published: only these containers reach the scheduler.
x-service: &service
  image: factorscore
  pull_policy: never
  volumes: ["${CORPUS:?set CORPUS to a corpus folder}:/corpus:ro"]

services:
  scheduler:
    <<: *service
    build: {context: .., dockerfile: cluster/Dockerfile}  # once, for all three
    command: dask scheduler --no-dashboard --scheduler-file /tmp/scheduler.json
    healthcheck: {test: test -f /tmp/scheduler.json, interval: 2s, retries: 30}
  worker:
    <<: *service
    command: dask worker tcp://scheduler:8786 --no-dashboard --nthreads 1 --memory-limit 4GB
    depends_on: {scheduler: {condition: service_healthy}}
    deploy: {replicas: 2}
  score:
    <<: *service
    command: factorscore score /corpus --scheduler tcp://scheduler:8786
    depends_on: [worker]
    profiles: [client]
