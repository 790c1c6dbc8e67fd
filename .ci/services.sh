# A throw-away PostgreSQL and Redis on 127.0.0.1, for the tests of a shared deployment.

free_port() {
    python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'
}

postgres_tool() {
    local tools
    tools=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
    (cd / && if [ "$(id -u)" = 0 ]; then runuser -u postgres -- "$tools/$@"; else "$tools/$@"; fi)
}

install_services() {
    local missing=()
    compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || missing+=(postgresql)
    command -v redis-server >/dev/null || missing+=(redis-server)
    command -v nginx >/dev/null || missing+=(nginx)
    command -v openssl >/dev/null || missing+=(openssl)
    if [ ${#missing[@]} -gt 0 ]; then
        apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "${missing[@]}"
    fi
}

start_services() {
    install_services
    local port
    postgres_data=$1/postgres
    mkdir "$postgres_data"
    [ "$(id -u)" != 0 ] || chown postgres "$postgres_data"
    port=$(free_port)
    postgres_tool initdb --pgdata "$postgres_data" --username ime --auth trust --encoding UTF8 --no-locale >/dev/null
    postgres_tool pg_ctl start --silent --pgdata "$postgres_data" --log "$postgres_data/log" \
        --options "-h 127.0.0.1 -p $port -k $postgres_data"
    export IME_TEST_POSTGRES_URL=postgresql://ime@127.0.0.1:$port/postgres

    port=$(free_port)
    redis-server --bind 127.0.0.1 --port "$port" --save '' --dir "$1" >"$1/redis.log" &
    redis_pid=$!
    export IME_TEST_REDIS_URL=redis://127.0.0.1:$port
}

stop_services() {
    [ -z "${redis_pid:-}" ] || kill "$redis_pid" || true
    [ -z "${postgres_data:-}" ] || postgres_tool pg_ctl stop --silent --pgdata "$postgres_data" --mode immediate || true
}
