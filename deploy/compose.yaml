# docker compose -f deploy/compose.yaml up --build. See docs/deployment.md.
name: segue

services:
  segue:
    build: {context: .., dockerfile: deploy/Dockerfile}
    init: true
    restart: unless-stopped
    # The grace for calls to finish, and 20 s more for the rest to move.
    stop_grace_period: 85s
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["data:/data"]
    depends_on:
      database: {condition: service_healthy}
    environment:
      # One with no value is passed on from the shell. Other settings go in /data/segue.toml.
      SEGUE_WORKERS: ${SEGUE_WORKERS:-2}
      SEGUE_DRAIN_S: "60"
      SEGUE_DATABASE_URL: postgresql://segue@database/segue
      PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}
      SEGUE_API_KEY:
      SEGUE_PUBLIC_URL:
      SEGUE_LLM_URL: ${SEGUE_LLM_URL:?set SEGUE_LLM_URL}
      SEGUE_LLM_MODEL:
      SEGUE_LLM_KEY:
      SEGUE_STT_URL:
      SEGUE_STT_MODEL:
      SEGUE_STT_KEY:
      SEGUE_TTS_URL:
      SEGUE_TTS_MODEL:
      SEGUE_TTS_KEY:
      SEGUE_TTS_VOICES:
      SEGUE_TTS_SPEECH_API:
      SEGUE_REALTIME_URL:
      SEGUE_REALTIME_MODEL:
      SEGUE_REALTIME_KEY:
      SEGUE_PHONE_AUTH_TOKEN:
      SEGUE_PHONE_AGENT:
      SEGUE_WEBHOOKS_URL:
      SEGUE_WEBHOOKS_SECRET:

  database:
    image: postgres:15
    restart: unless-stopped
    volumes: ["database:/var/lib/postgresql/data"]
    environment:
      POSTGRES_USER: segue
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "segue"]
      interval: 5s
      retries: 12

volumes:
  data:
  database:
