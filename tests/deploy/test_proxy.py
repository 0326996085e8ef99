import json

import httpx
import pytest

pytestmark = pytest.mark.heavy

SOLVE_S = 90
# Nothing about timeouts or buffering: those are nginx's defaults.
CONFIG = """
daemon off; master_process off; pid nginx.pid;
events {}
http {
    access_log off;
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
    server { listen 127.0.0.1:%d; location / { proxy_pass http://127.0.0.1:%d; } }
}
"""
SOLVERS = f"""
[[solver]]
name = "sleeper"
kind = "sat"
version = "1"
protocol = "sat-competition"
command = ["sh", "-c", "sleep {SOLVE_S}; echo s SATISFIABLE; echo v 1 0"]
"""


@pytest.fixture
def proxy(start_server, start_daemon, require_program, find_free_port, wait_until, tmp_path):
    require_program("nginx")
    (tmp_path / "solvers.toml").write_text(SOLVERS)
    with start_server(HARDCAST_SOLVERS_FILE=str(tmp_path / "solvers.toml"), HARDCAST_WORKERS="2") as server:
        port = find_free_port()
        (tmp_path / "nginx.conf").write_text(CONFIG % (port, server.client.base_url.port))
        start_daemon("nginx", "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr", cwd=tmp_path)
        wait_until((tmp_path / "nginx.pid").exists)
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=2 * SOLVE_S, trust_env=False) as client:
            yield client


def test_only_a_stream_survives_the_proxys_idle_timeout(proxy):
    request = {"content": b"p cnf 1 1\n1 0\n", "params": {"solver": "sleeper", "timeout_s": 2 * SOLVE_S}}
    with proxy.stream("POST", "/solve", headers={"accept": "text/event-stream"}, **request) as response:
        lines = response.iter_lines()
        assert next(lines).startswith("event: ")
        assert 'hardcast_busy_workers{pool="solve"} 1' in proxy.get("/metrics").text  # so nginx did not buffer it
        assert proxy.post("/solve", **request).status_code == 504
        *progress, result = (json.loads(line.removeprefix("data: ")) for line in lines if line.startswith("data: "))
    assert (result["status"], result["solver"]) == ("solved", "sleeper")
    assert len(progress) >= SOLVE_S
