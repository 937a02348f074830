# PostgreSQL, the demo site and workers. docs/fleet.md has the commands.
name: rpa-agent

x-image: &image
  image: rpa-agent
  build:
    context: ..
    dockerfile: docker/Dockerfile

services:
  database:
    image: postgres:17
    environment:
      POSTGRES_USER: rpa
      POSTGRES_PASSWORD: ${DATABASE_PASSWORD:?Set DATABASE_PASSWORD}
    volumes:
      - ledger:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, rpa]
      interval: 2s
      retries: 30
    restart: unless-stopped

  esign:
    <<: *image
    command: [python, -m, rpa_agent.sites.esign, --data, /workspace/data, --host, 0.0.0.0, --port, "8000"]
    volumes:
      - esign:/workspace
    ports:
      - 127.0.0.1:8000:8000

  worker:
    <<: *image
    command: [rpa, worker, --workers, "2"]
    environment:
      RPA_DATABASE: postgresql://rpa@database/rpa
      PGPASSWORD: ${DATABASE_PASSWORD:?Set DATABASE_PASSWORD}
      RPA_SECRET_ESIGN_PASSWORD: demo-Sign-2468
    depends_on:
      database:
        condition: service_healthy
      esign:
        condition: service_started
    deploy:
      replicas: 2
    shm_size: 512m
    stop_grace_period: 2m # time to finish the rows in hand
    restart: unless-stopped

volumes:
  ledger:
  esign:
