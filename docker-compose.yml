services:
  tiaoxu:
    build:
      context: .
      dockerfile: docker/Dockerfile
    image: tiaoxu
    ports:
      - "127.0.0.1:8000:8000"
    environment:
      TIAOXU_REDIS_URL: redis://redis:6379
      TIAOXU_API_KEYS: ${TIAOXU_API_KEYS:-}
      TIAOXU_EDITOR_KEYS: ${TIAOXU_EDITOR_KEYS:-}
    volumes:
      - corrections:/var/lib/tiaoxu
    depends_on:
      - redis
    read_only: true
    tmpfs:
      - /tmp:size=300m # translated files
    init: true
    restart: unless-stopped
    stop_grace_period: 130s # the deadline, and a little more

  redis:
    image: redis:7-alpine
    command: ["redis-server", "--save", "", "--maxmemory", "256mb", "--maxmemory-policy", "allkeys-lru"]
    mem_limit: 384m
    restart: unless-stopped

volumes:
  corrections:
