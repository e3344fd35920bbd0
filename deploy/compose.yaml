# Runs the example against MinIO:
#   docker compose -f deploy/compose.yaml run --rm clickmill
#   docker compose -f deploy/compose.yaml run --rm clickmill status s3://demo/warehouse
#   docker compose -f deploy/compose.yaml down --volumes
name: clickmill

services:
  minio:
    # MinIO no longer publishes images. This is conda-forge's build, which the tests use too.
    build:
      dockerfile_inline: |
        FROM mambaorg/micromamba:2
        RUN micromamba install -y -n base -c conda-forge minio-server curl && mkdir -p /tmp/data/demo
    command: [minio, server, --quiet, /tmp/data]
    environment:
      MINIO_ROOT_USER: &user demo-user
      MINIO_ROOT_PASSWORD: &password demo-password
      MINIO_UPDATE: "off"
    ports: ["127.0.0.1:9000:9000"]
    volumes: ["data:/tmp/data"]
    healthcheck:
      test: [CMD, /opt/conda/bin/curl, --fail, --silent, "http://127.0.0.1:9000/minio/health/cluster"]
      interval: 1s
      retries: 30

  clickmill:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    command: [run, --input, /logs, --output, "s3://demo/warehouse"]
    environment:
      AWS_ENDPOINT_URL: http://minio:9000
      AWS_ACCESS_KEY_ID: *user
      AWS_SECRET_ACCESS_KEY: *password
    volumes: ["../examples/logs:/logs:ro"]
    depends_on:
      minio:
        condition: service_healthy

volumes:
  data:
