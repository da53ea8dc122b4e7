# The service, Redis, workers, Prometheus and Grafana. See docs/deploying.md.

x-service: &service
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  cap_drop: [ALL]
  logging:
    driver: local # which rotates

x-coastlock: &coastlock
  <<: *service
  build: { context: ., dockerfile: docker/Dockerfile, target: cpu }
  init: true
  read_only: true
  tmpfs: [/tmp]
  stop_grace_period: 75s # longer than a dwell's deadline

x-redis-url: &redis-url
  COASTLOCK_REDIS_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379

x-worker: &worker
  <<: *coastlock
  command: [worker, --model-store, /data/models, --metrics-port, "9100"]
  environment: *redis-url
  volumes: ["models:/data/models:ro"]
  depends_on:
    api: { condition: service_healthy } # which fills the store at its first start
  healthcheck:
    test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:9100/metrics', trust_env=False).raise_for_status()"]
    interval: 10s
    timeout: 5s
    start_period: 30s

services:
  api:
    <<: *coastlock
    environment:
      <<: *redis-url
      COASTLOCK_API_KEY: ${COASTLOCK_API_KEY:?set it in .env}
      COASTLOCK_ADMIN_KEY: ${COASTLOCK_ADMIN_KEY:?set it in .env}
      COASTLOCK_WORKERS: "0"
    ports: ["${PUBLISH_ON:-127.0.0.1}:8000:8000"]
    volumes: ["data:/data", "models:/data/models"]
    depends_on:
      redis: { condition: service_healthy }

  worker: *worker

  worker-gpu:
    <<: *worker
    profiles: [gpu]
    build: { context: ., dockerfile: docker/Dockerfile, target: cuda }
    environment:
      <<: *redis-url
      COASTLOCK_DEVICE: cuda
    networks:
      default: { aliases: [worker] } # the name that Prometheus looks up
    deploy:
      resources:
        reservations:
          devices:
            - { driver: nvidia, count: 1, capabilities: [gpu] }

  redis:
    <<: *service
    image: redis:7.2-alpine
    user: redis
    command: [redis-server, /etc/redis.conf, --requirepass, "${REDIS_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    volumes: ["./docker/redis.conf:/etc/redis.conf:ro", "redis:/data"]
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 5s
      timeout: 3s
      start_period: 60s

  prometheus:
    <<: *service
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./docker/prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    healthcheck:
      test: [CMD, wget, -Y, "off", -q, --spider, "http://127.0.0.1:9090/-/ready"]
      interval: 10s
      timeout: 5s

  grafana:
    <<: *service
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set it in .env}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/coastlock.json
      # Radar sites are offline.
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
    ports: ["${PUBLISH_ON:-127.0.0.1}:3000:3000"]
    volumes:
      - ./docker/grafana/datasource.yml:/etc/grafana/provisioning/datasources/coastlock.yml:ro
      - ./docker/grafana/dashboards.yml:/etc/grafana/provisioning/dashboards/coastlock.yml:ro
      - ./docker/grafana/coastlock.json:/etc/grafana/dashboards/coastlock.json:ro
      - grafana:/var/lib/grafana
    depends_on:
      prometheus: { condition: service_healthy }
    healthcheck:
      test: [CMD, wget, -Y, "off", -q, --spider, "http://127.0.0.1:3000/api/health"]
      interval: 10s
      timeout: 5s
      start_period: 30s

volumes:
  data:
  models:
  redis:
  prometheus:
  grafana:
