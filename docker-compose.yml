# Ebbtide beside the official Neo4j. It needs two secrets: see docs/integrations.md.
name: ebbtide

services:
  neo4j:
    image: neo4j:2026.08.1
    restart: unless-stopped
    stop_grace_period: 1m
    environment:
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD:?put a password in .env, such as one from openssl rand -hex 24}
      NEO4J_server_memory_heap_max__size: 1g
      NEO4J_server_memory_pagecache_size: 512m
      NEO4J_db_lock_acquisition_timeout: 10s
      NEO4J_db_tx__log_rotation_retention__policy: keep_none
      NEO4J_dbms_security_allow__csv__import__from__file__urls: "false"
      # Left to their defaults, Neo4j and its Browser report usage and announce themselves.
      NEO4J_server_fleet__discovery_enabled: "false"
      NEO4J_dbms_fleet__manager_enabled: "false"
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
      NEO4J_server_bolt_telemetry_enabled: "false"
      NEO4J_dbms_security_http__static__content__security__policy__header: >-
        default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:
        ws://127.0.0.1:7687 ws://localhost:7687; frame-ancestors 'none'
    ports:
      - 127.0.0.1:7474:7474
      - 127.0.0.1:7687:7687
    volumes:
      - graph:/data
    healthcheck:
      test: [CMD, wget, --quiet, --output-document=/dev/null, "http://127.0.0.1:7474"]
      interval: 10s
      timeout: 10s
      start_period: 5m

  ebbtide:
    build: .
    restart: unless-stopped
    stop_grace_period: 30s
    init: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    depends_on:
      neo4j:
        condition: service_healthy
    environment:
      EBBTIDE_API_KEY: ${EBBTIDE_API_KEY:?put a key in .env, such as one from openssl rand -hex 24}
      # Plain text reaches only this network of containers, and the host's loopback.
      EBBTIDE_ADDRESS: 0.0.0.0:7683
      EBBTIDE_ALLOW_PLAINTEXT: "true"
      # Empty unless .env sets them. See docs/language-model.md.
      EBBTIDE_LLM_URL: ${EBBTIDE_LLM_URL:-}
      EBBTIDE_LLM_MODEL: ${EBBTIDE_LLM_MODEL:-}
      EBBTIDE_LLM_API_KEY: ${EBBTIDE_LLM_API_KEY:-}
      NEO4J_URI: bolt://neo4j:7687
      NEO4J_PASSWORD: ${NEO4J_PASSWORD}
    ports:
      - 127.0.0.1:7683:7683
    volumes:
      - home:/data
      - models:/cache
    healthcheck:
      test: [CMD, ebbtide, status, --namespace, default]
      interval: 15s
      timeout: 15s
      # The first start downloads the models.
      start_period: 10m

volumes:
  graph:
  home:
  models:
