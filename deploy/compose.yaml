# docker compose -f deploy/compose.yaml up --build
#
# The addresses are fixed, so that nginx finds a replica that was created again, and so that the
# replicas believe X-Forwarded-For from nginx alone. nginx.conf lists them too.
name: bagl

x-confined: &confined
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  logging:
    driver: local # rotates, as the default does not

x-replica: &replica
  <<: *confined
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  environment:
    BAGLD_WORKERS: "2"
    BAGLD_QUEUE: "32"
    BAGLD_MEMORY_MB: "256"
    BAGLD_RATE: "20"
    BAGLD_TRUSTED_PROXY: 172.29.80.2/32
  cpus: 2
  mem_limit: 1536m # docs/operations.md gives the sum
  pids_limit: 128
  stop_grace_period: 30s

services:
  nginx:
    <<: *confined
    image: nginx:stable-alpine
    user: "101:101"
    entrypoint: [nginx, -p, /tmp, -e, stderr, -c, /etc/nginx/bagl.conf]
    volumes: ["./nginx.conf:/etc/nginx/bagl.conf:ro"]
    tmpfs: ["/tmp:size=512m,mode=1777"]
    ports: ["${BAGL_ADDRESS:-127.0.0.1:8080}:8080"]
    networks:
      outside:
      inside: {ipv4_address: 172.29.80.2}
    depends_on: [bagld-1, bagld-2, bagld-3]
    stop_grace_period: 30s

  bagld-1:
    <<: *replica
    volumes: ["cache-1:/var/cache/bagl"]
    networks:
      inside: {ipv4_address: 172.29.80.11}

  bagld-2:
    <<: *replica
    volumes: ["cache-2:/var/cache/bagl"]
    networks:
      inside: {ipv4_address: 172.29.80.12}

  bagld-3:
    <<: *replica
    volumes: ["cache-3:/var/cache/bagl"]
    networks:
      inside: {ipv4_address: 172.29.80.13}

networks:
  outside:
  inside:
    internal: true # the replicas have no route out
    ipam:
      config:
        - subnet: 172.29.80.0/24
          ip_range: 172.29.80.128/25

volumes:
  cache-1:
  cache-2:
  cache-3:
