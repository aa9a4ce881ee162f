# docker compose up                  Redis and a CPU worker
# docker compose --profile gpu up    and a GPU worker too
x-worker: &worker
  environment:
    BROKER_URL: redis://redis:6379/0
    GPUACCEL_USE_GPU: auto
  depends_on:
    redis:
      condition: service_healthy

services:
  redis:
    image: redis:7
    ports: ["127.0.0.1:6379:6379"]
    healthcheck:
      test: ["CMD", "redis-cli", "ping"]
      interval: 2s

  worker:
    <<: *worker
    build: { context: ../.., dockerfile: examples/prices/Dockerfile.cpu }

  gpu-worker:
    <<: *worker
    profiles: [gpu]
    build: { context: ../.., dockerfile: examples/prices/Dockerfile.gpu }
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: all, capabilities: [gpu] }]
