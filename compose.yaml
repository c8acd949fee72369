# Put POSTGRES_PASSWORD (letters and digits) in .env, then: docker compose up --build
# The first admin's sign-in link is in the output of `prepare`.

x-memsteward: &memsteward
  build: .
  init: true
  environment:
    DATABASE_URL: postgres://memsteward:${POSTGRES_PASSWORD:?set it in .env}@postgres/memsteward
    REDIS_URL: redis://valkey
    MEMSTEWARD_BASE_URL: ${MEMSTEWARD_BASE_URL:-http://127.0.0.1:8000}
    MEMSTEWARD_METRICS_TOKEN: ${MEMSTEWARD_METRICS_TOKEN:-}
  volumes:
    - home:/data # secrets, key store, erasure ledger and backups
    - cache:/cache

x-after-prepare: &after-prepare
  <<: *memsteward
  restart: unless-stopped
  depends_on:
    prepare: { condition: service_completed_successfully }

services:
  postgres:
    image: pgvector/pgvector:pg18
    restart: unless-stopped
    # Statements, parameters and error details can hold vectors.
    command: >-
      postgres -c log_min_error_statement=panic -c log_error_verbosity=terse
      -c log_parameter_max_length=0 -c max_locks_per_transaction=256 -c jit=off
    environment:
      POSTGRES_USER: memsteward
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username memsteward
      interval: 2s
      retries: 30

  valkey:
    image: valkey/valkey:9
    restart: unless-stopped
    command: ["valkey-server", "--save", ""]
    healthcheck:
      test: valkey-cli ping
      interval: 2s

  prepare:
    <<: *memsteward
    command: prepare
    depends_on:
      postgres: { condition: service_healthy }
      valkey: { condition: service_healthy }

  web:
    <<: *after-prepare
    command: web --host 0.0.0.0
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      test: python -c "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/healthz')"
      interval: 10s
      start_period: 30s

  worker:
    <<: *after-prepare
    command: worker

  beat:
    <<: *after-prepare
    command: beat

volumes:
  home:
  cache:
  postgres:
