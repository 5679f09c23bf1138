# The five parts of lesson 09b. Start them with: LADDER_TOKEN=a-long-secret docker compose up
x-environment: &environment
  LADDER_TOKEN: ${LADDER_TOKEN:-}
  LADDER_MEMORY_URL: http://memory:8100
  LADDER_TOOLS_URL: http://tools:8100
  LADDER_PLANNER_URL: http://planner:8100
  LADDER_EXECUTOR_URL: http://executor:8100

x-part: &part
  build: .
  environment: *environment
  restart: on-failure:3
  healthcheck:
    test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8100/health')"]
    interval: 10s
    timeout: 10s
    start_period: 20s

services:
  memory:
    <<: *part
    command: [memory]
    volumes: [memory:/data]
  tools:
    <<: *part
    command: [tools]
    volumes: [tools:/data]
  planner:
    <<: *part
    command: [planner]
    environment:
      <<: *environment
      # Their own names, because .env's OPENAI_BASE_URL is often a loopback address.
      OPENAI_API_KEY: ${PLANNER_API_KEY:-}
      OPENAI_BASE_URL: ${PLANNER_BASE_URL:-}
      OPENAI_MODEL: ${PLANNER_MODEL:-}
  executor:
    <<: *part
    command: [executor]
    depends_on:
      memory: {condition: service_healthy}
      tools: {condition: service_healthy}
  agent:
    <<: *part
    command: [agent]
    ports: ["127.0.0.1:8100:8100"]
    depends_on:
      planner: {condition: service_healthy}
      executor: {condition: service_healthy}

volumes:
  memory:
  tools:
